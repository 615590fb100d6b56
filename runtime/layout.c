/* From what the user gave to the sizes, shapes and strides of a call. */
#include "base/headroom.h"
#include "graph/linkage.h"
#include "graph/print.h"
#include "graph/rewrite.h"
#include "runtime/arguments.h"

#include <inttypes.h>

#define SEARCH_LIMIT ((int64_t)1 << 31)

typedef struct {
    Arena *arena;
    const Graph *graph;
    Diagnostics *diagnostics;
    Arguments *arguments;
    const Tensor **tensors; /* given for each array parameter, or NULL */
    Rewriter known;         /* replaces each symbol that has a value */
} Layout;

static void set_number(Layout *layout, Buffer *buffer, Value value)
{
    const Variable *parameter = buffer->parameter;
    buffer->data = arena_new(layout->arena, Value);
    value_store(parameter->type, value, buffer->data);
    if (parameter->kind == VARIABLE_SYMBOL)
        rewriter_set_symbol(&layout->known, parameter,
                            index_constant(layout->arena, value.integer));
}

/* ---- What was given */

static bool take_given(Layout *layout, const Given *given)
{
    const Buffer *found = arguments_find(layout->arguments, given->name, layout->diagnostics);
    if (!found)
        return false;
    ptrdiff_t position = found - layout->arguments->buffers;
    const Variable *parameter = found->parameter;
    if (found->data || layout->tensors[position])
        return report(layout->diagnostics, SEVERITY_USAGE, NOWHERE, "'%s' is given twice",
                      given->name);

    const Tensor *tensor = given->tensor;
    if (tensor && (tensor->type != parameter->type || tensor->rank != parameter->rank))
        return report_error(layout->diagnostics, parameter->location,
                            "'%s' is %s, but the array given for it is %s%s", given->name,
                            variable_type_text(layout->arena, NULL, parameter),
                            type_name(tensor->type),
                            bracketed_text(layout->arena, tensor->shape, tensor->rank));
    if (parameter->rank > 0) {
        layout->tensors[position] = tensor;
        return tensor || report(layout->diagnostics, SEVERITY_USAGE, NOWHERE,
                                "'%s' is %s, so it takes a .npy file and not '%s'", given->name,
                                variable_type_text(layout->arena, NULL, parameter), given->text);
    }
    Value value;
    if (tensor)
        value = value_load(tensor->type, tensor->data);
    else if (!argument_read_number(given->text, parameter->type, &value))
        return report(layout->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "'%s' is not a value for '%s', whose type is %s", given->text, given->name,
                      variable_type_text(layout->arena, NULL, parameter));
    if (parameter->is_size && value.integer < 0)
        return report(layout->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "'%s' is a size, and cannot be %lld", given->name, (long long)value.integer);
    set_number(layout, &layout->arguments->buffers[position], value);
    return true;
}

/* ---- Solving for sizes */

static bool value_at(Arena *arena, const Index *index, const Variable *symbol, int64_t number,
                     int64_t *value)
{
    const Index *result = index_substitute(arena, index, symbol, index_constant(arena, number));
    return !result->overflowed && index_is_constant(result, value);
}

/* The least value at which an index that grows with the symbol reaches `extent`. */
static int64_t search(Arena *arena, const Index *index, const Variable *symbol, int64_t extent)
{
    int64_t low = 0, high = SEARCH_LIMIT, value;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (value_at(arena, index, symbol, middle, &value) && value < extent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Learns the one unknown symbol of a dimension. An empty dimension, or one such as n // 2, allows
   several values, so it is heard only with `may_guess`. The shapes are checked afterwards. */
static bool solve_dimension(Layout *layout, const Index *shape, int64_t extent, bool may_guess)
{
    const Index *index = rewrite_index(&layout->known, shape);
    VariableList unknowns = {0};
    index_collect_variables(layout->arena, index, &unknowns);
    if (unknowns.count != 1 || index->overflowed)
        return false;
    const Variable *symbol = unknowns.items[0];
    int64_t coefficient = 0, rest = 0, solution;
    bool is_linear = index_is_linear_in(index, symbol, &coefficient) && coefficient != 0 &&
                     !__builtin_sub_overflow(extent, index->constant, &rest);
    if (!may_guess && (!is_linear || extent == 0))
        return false;
    solution = is_linear ? rest / coefficient : search(layout->arena, index, symbol, extent);
    Value value = {.integer = symbol->is_size && solution < 0 ? 0 : solution};
    value_convert(value, TYPE_I64, symbol->type, &value);
    for (int k = 0; k < layout->arguments->count; k++) {
        if (layout->arguments->buffers[k].parameter == symbol) {
            set_number(layout, &layout->arguments->buffers[k], value);
            return true;
        }
    }
    return false;
}

static bool solve_one(Layout *layout, bool may_guess)
{
    for (int k = 0; k < layout->arguments->count; k++) {
        const Tensor *tensor = layout->tensors[k];
        for (int d = 0; tensor && d < tensor->rank; d++)
            if (solve_dimension(layout, layout->graph->parameters.items[k]->shape[d],
                                tensor->shape[d], may_guess))
                return true;
    }
    return false;
}

static bool shapes_array(const Variable *array, const Variable *symbol)
{
    for (int d = 0; d < array->rank; d++)
        if (index_mentions(array->shape[d], symbol) ||
            (array->strides && index_mentions(array->strides[d], symbol)))
            return true;
    return false;
}

static bool check_sizes_known(const Layout *layout)
{
    Text missing = {.arena = layout->arena};
    for (int k = 0; k < layout->arguments->count; k++) {
        const Buffer *buffer = &layout->arguments->buffers[k];
        if (buffer->parameter->kind != VARIABLE_SYMBOL || buffer->data)
            continue;
        bool is_needed = buffer->parameter->is_size;
        for_each (array, layout->graph->parameters)
            is_needed = is_needed || shapes_array(*array, buffer->parameter);
        const Linkage *linkage = layout->graph->linkage;
        for (int r = 0; linkage && r < linkage->requirements.count; r++)
            is_needed =
                is_needed || expr_mentions(linkage->requirements.items[r], buffer->parameter);
        if (is_needed)
            text_format(&missing, " %s=...", buffer->parameter->name);
    }
    return missing.length == 0 ||
           report(layout->diagnostics, SEVERITY_USAGE, NOWHERE,
                  "'%s' needs its sizes: add%s, or arrays whose shapes tell them",
                  layout->graph->name, text_string(&missing));
}

/* ---- Shapes */

/* An extent such as a power is an operation on values. */
static const Expr *computed(const Expr *expr, void *arena)
{
    Value operands[3] = {0}, result;
    bool is_known = expr->kind == EXPR_OPERATION;
    for (int k = 0; is_known && k < expr->operand_count; k++)
        is_known = expr_is_constant(expr->operands[k], &operands[k]);
    return is_known && operator_apply(expr->op, expr_operand_type(expr), operands, &result)
               ? expr_literal(arena, expr->type, result)
               : expr;
}

static bool known_value(Layout *layout, const Index *index, int64_t *value)
{
    Rewriter folder = {.arena = layout->arena, .on_value = computed, .context = layout->arena};
    const Index *known = rewrite_index(&folder, rewrite_index(&layout->known, index));
    return !known->overflowed && index_is_constant(known, value);
}

/* Whether each dimension steps over all those with smaller strides. */
static bool strides_are_disjoint(const Buffer *buffer)
{
    int rank = buffer->parameter->rank;
    for (int d = 0; d < rank; d++) {
        int64_t reach = 0;
        for (int inner = 0; inner < rank; inner++)
            if (inner != d && buffer->strides[inner] <= buffer->strides[d])
                reach += (buffer->shape[inner] - 1) * buffer->strides[inner];
        if (buffer->shape[d] > 1 && buffer->strides[d] <= reach)
            return false;
    }
    return true;
}

/* False if a number leaves 64 bits. */
static bool measure(Layout *layout, Buffer *buffer, const Tensor *tensor)
{
    const Variable *array = buffer->parameter;
    bool is_empty = false;
    for (int d = 0; d < array->rank; d++) {
        if (!known_value(layout, array->shape[d], &buffer->shape[d]))
            return false;
        /* A C pointer takes a longer array too, and any where the extent is only nominal. */
        if (d == 0 && tensor && layout->graph->linkage &&
            (tensor->shape[0] > buffer->shape[0] ||
             (array->is_open && index_is_constant(array->shape[0], NULL))))
            buffer->shape[0] = tensor->shape[0];
        if (buffer->shape[d] < 1) {
            buffer->shape[d] = 0;
            is_empty = true;
        }
    }
    buffer->count = buffer->span = !is_empty;
    for (int d = array->rank - 1; d >= 0 && !is_empty; d--) {
        int64_t reach;
        buffer->strides[d] = buffer->count;
        if (array->strides && !known_value(layout, array->strides[d], &buffer->strides[d]))
            return false;
        if (buffer->strides[d] < 0)
            buffer->strides[d] = 0; /* refused as an overlap, if it matters */
        if (__builtin_mul_overflow(buffer->count, buffer->shape[d], &buffer->count) ||
            __builtin_mul_overflow(buffer->shape[d] - 1, buffer->strides[d], &reach) ||
            __builtin_add_overflow(buffer->span, reach, &buffer->span))
            return false;
    }
    return buffer->span <= INT64_MAX / type_size(array->type);
}

static bool lay_out_buffer(Layout *layout, Buffer *buffer, const Tensor *tensor)
{
    Arena *arena = layout->arena;
    const Variable *array = buffer->parameter;
    const char *fault = NULL;
    if (!measure(layout, buffer, tensor))
        fault = "its size cannot be worked out in 64 bits";
    else if (tensor && memcmp(tensor->shape, buffer->shape, array->rank * sizeof(int64_t)) != 0)
        fault = arena_format(arena, "that makes it %s, and the array given for it is %s",
                             bracketed_text(arena, buffer->shape, array->rank),
                             bracketed_text(arena, tensor->shape, array->rank));
    else if (buffer->count > 0 && !strides_are_disjoint(buffer))
        fault = "its strides are negative or make elements overlap";
    if (!fault)
        return true;
    const char *sizes = arguments_sizes_text(arena, layout->arguments);
    return report_error(layout->diagnostics, array->location, "'%s' is %s%s%s: %s", array->name,
                        variable_type_text(arena, NULL, array), *sizes ? " with " : "", sizes,
                        fault);
}

static bool check_requirements(Layout *layout)
{
    const Linkage *linkage = layout->graph->linkage;
    for (int k = 0; linkage && k < linkage->requirements.count; k++) {
        const Expr *requirement = linkage->requirements.items[k];
        Rewriter folder = {.arena = layout->arena, .on_value = computed, .context = layout->arena};
        Value holds;
        if (expr_is_constant(rewrite_expr(&folder, rewrite_expr(&layout->known, requirement)),
                             &holds) &&
            !holds.integer)
            return report_error(layout->diagnostics, layout->graph->location,
                                "'%s' requires %s, which fails with %s", layout->graph->name,
                                expr_text(layout->arena, NULL, requirement),
                                arguments_sizes_text(layout->arena, layout->arguments));
    }
    return true;
}

static bool check_scan_limits(Layout *layout, const Scan *scan)
{
    const Tensor *tensor = layout->tensors[scan->parameter];
    int64_t begin, end, from, below;
    if (!tensor || !scan->from || !known_value(layout, scan->begin, &begin) ||
        !known_value(layout, scan->end, &end) || !known_value(layout, scan->from, &from) ||
        !known_value(layout, scan->below, &below))
        return true;
    const char *name = layout->graph->parameters.items[scan->parameter]->name;
    for (int64_t k = begin > 0 ? begin : 0; k < end && k < tensor->count; k++) {
        const char *element = (const char *)tensor->data + k * type_size(tensor->type);
        int64_t value = value_load(tensor->type, element).integer;
        if (value < from || value >= below)
            return report_error(layout->diagnostics, layout->graph->location,
                                "'%s' requires %s in %" PRId64 ":%" PRId64 ", but %s[%" PRId64
                                "] is %" PRId64,
                                layout->graph->name, name, from, below, name, k, value);
    }
    return true;
}

Arguments *arguments_measure(Arena *arena, const Graph *graph, GivenList given,
                             Diagnostics *diagnostics)
{
    int count = graph->parameters.count;
    Arguments *arguments = arena_new(arena, Arguments);
    *arguments = (Arguments){count, arena_array(arena, Buffer, count)};
    for (int k = 0; k < count; k++)
        arguments->buffers[k].parameter = graph->parameters.items[k];
    Layout layout = {
        arena,           graph, diagnostics, arguments, arena_array(arena, const Tensor *, count),
        {.arena = arena}};
    for_each (item, given)
        if (!take_given(&layout, item))
            return NULL;
    /* Every array of a call exists. */
    for (int k = 0; graph->linkage && k < count; k++)
        if (graph->linkage->links.items[k].role == LINK_PRESENCE && !arguments->buffers[k].data)
            set_number(&layout, &arguments->buffers[k], (Value){.integer = 1});
    while (solve_one(&layout, false) || solve_one(&layout, true))
        continue;
    if (!check_sizes_known(&layout) || !check_requirements(&layout))
        return NULL;
    for (int k = 0; k < count; k++)
        if (!lay_out_buffer(&layout, &arguments->buffers[k], layout.tensors[k]))
            return NULL;
    for (int k = 0; graph->linkage && k < graph->linkage->scans.count; k++)
        if (!check_scan_limits(&layout, &graph->linkage->scans.items[k]))
            return NULL;
    return arguments;
}

Arguments *arguments_lay_out(Arena *arena, const Graph *graph, GivenList given,
                             Diagnostics *diagnostics)
{
    Arguments *arguments = arguments_measure(arena, graph, given, diagnostics);
    if (!arguments)
        return NULL;
    const char *purpose =
        arena_format(arena, "the arrays of %s", arguments_call_text(arena, graph, arguments));
    return headroom_check(arguments_bytes(arguments), purpose, diagnostics) ? arguments : NULL;
}

VariableList arguments_open_symbols(Arena *arena, const Graph *graph, GivenList given)
{
    VariableList fixed = {0}, open = {0};
    for_each (parameter, graph->parameters) {
        for_each (item, given) {
            if (strcmp(item->name, (*parameter)->name) != 0)
                continue;
            vector_push(arena, &fixed, *parameter);
            for (int d = 0; d < (*parameter)->rank; d++)
                index_collect_variables(arena, (*parameter)->shape[d], &fixed);
        }
    }
    for_each (parameter, graph->parameters)
        if ((*parameter)->kind == VARIABLE_SYMBOL && !variable_list_has(fixed, *parameter))
            vector_push(arena, &open, *parameter);
    return open;
}
