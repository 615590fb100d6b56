/* Random calls: of external functions, and of nested graphs through windows. */
#include "graph/edit.h"
#include "tests/support/program_generator.h"
#include "tests/support/program_generator_parts.h"

/* The callee's last size is left for a window whose extent is none of the caller's sizes. */
#define SPARE_SIZE (SIZE_COUNT - 1)

const char *program_callbacks_source(void)
{
    return "#include <stdint.h>\n"
           "void observe(int64_t key, double value) { (void)key, (void)value; }\n"
           "int32_t consult(int64_t key) { return (int32_t)(key & 3); }\n"
           "void nudge(double *element) { *element = *element * 0.5 + 1; }\n";
}

Function *generate_function(const Surroundings *here, const char *name)
{
    static const struct {
        const char *name;
        Type result;
        bool is_pure;
        FunctionParameter parameters[2];
    } known[] = {
        {"fdim", TYPE_F64, true, {{.type = TYPE_F64}, {.type = TYPE_F64}}},
        {"observe", TYPE_VOID, false, {{.type = TYPE_I64}, {.type = TYPE_F64}}},
        {"consult", TYPE_I32, false, {{.type = TYPE_I64}}},
        {"nudge", TYPE_VOID, false, {{.type = TYPE_F64, .is_pointer = true}}},
    };
    for_each (function, here->graph->functions)
        if (strcmp((*function)->name, name) == 0)
            return *function;
    int k = 0;
    while (strcmp(known[k].name, name) != 0)
        k++;
    Function *function = function_create(here->arena, name, known[k].result, known[k].is_pure);
    for (int p = 0; p < 2 && known[k].parameters[p].type != TYPE_VOID; p++)
        vector_push(here->arena, &function->parameters, known[k].parameters[p]);
    vector_push(here->arena, &here->graph->functions, function);
    return function;
}

/* An array parameter of a nested graph may be a window with gaps, which a function cannot take. */
static bool can_expose(const Surroundings *here, const Variable *array)
{
    return array->kind != VARIABLE_ARGUMENT || !here->is_nested;
}

void generate_callback(Surroundings *here)
{
    if (here->is_parallel)
        return;
    const Expr *element = generate_element(here, generate_stock(here, WRITABLE, 0));
    const Expr *arguments[2] = {generate_value(here, TYPE_I64, 1)};
    Assignment call = {.guard = one_in(here, 4) ? generate_condition(here, 0) : NULL};
    const char *name = "observe";
    if (element && element->type == TYPE_I32) {
        name = "consult";
        call.target = element;
    } else if (element && element->type == TYPE_F64 && can_expose(here, element->variable)) {
        name = "nudge";
        arguments[0] = expr_address(here->arena, element->variable, element->subscripts);
    } else {
        arguments[1] = generate_value(here, TYPE_F64, 1);
    }
    Function *function = generate_function(here, name);
    call.value = expr_call(here->arena, function, arguments, function->parameters.count);
    region_append(here->graph, here->region, tasklet_create(here->graph, name, call));
}

/* ---- Nested graphs */

typedef struct {
    Surroundings *outer, inner;
    VECTOR(Argument) arguments;
    bool swaps_sizes;
    const Index *spare; /* the value of the spare size, once it is taken */
} Nesting;

/* A window being made: dimension k of `stock` is `window.axes.items[k]`. */
typedef struct {
    Stock stock;
    Window window;
} Draft;

static const Index *add_axis(Arena *arena, Draft *draft, Extent extent)
{
    draft->stock.extents[draft->window.axes.count] = extent;
    Variable *axis = symbol_create(arena, "axis");
    vector_push(arena, &draft->window.axes, axis);
    return index_symbol(arena, axis);
}

static bool take_spare(Nesting *nesting, const Index *value)
{
    if (nesting->spare && !index_equal(nesting->spare, value))
        return false;
    nesting->spare = value;
    return true;
}

/* One dimension of the outer array: dropped, strided, or offset and perhaps reversed. */
static const Index *window_subscript(Nesting *nesting, Draft *draft, Extent extent)
{
    Surroundings *here = nesting->outer;
    Arena *arena = here->arena;
    if (one_in(here, 4))
        return generate_subscript(here, extent);
    if (extent.size != NO_SIZE && extent.pad > 0 && one_in(here, 5)) {
        int step = pick(here, 2, 3);
        const Index *count =
            index_floor_divide(arena, here->sizes[extent.size], index_constant(arena, step));
        if (take_spare(nesting, count))
            return index_scale(arena, add_axis(arena, draft, (Extent){SPARE_SIZE, 1}), step);
    }
    if (extent.size == SPARE_SIZE && !take_spare(nesting, here->sizes[SPARE_SIZE]))
        return generate_subscript(here, extent);
    int offset = extent.pad > 1 ? pick(here, 0, 1) : 0;
    Extent inner = {extent.size, extent.pad - offset};
    if (nesting->swaps_sizes && extent.size != NO_SIZE && extent.size != SPARE_SIZE)
        inner.size = 1 - extent.size;
    const Index *axis = add_axis(arena, draft, inner);
    if (one_in(here, 10))
        return index_subtract(arena, index_offset(arena, generate_extent_index(here, extent), -1),
                              axis);
    return index_offset(arena, axis, offset);
}

/* Shows a matrix as one long row. */
static bool flatten(Nesting *nesting, Draft *draft, const Stock *stock, const Index **subscripts)
{
    Surroundings *here = nesting->outer;
    if (stock->array->rank != 2 || stock->pinned[0] || stock->pinned[1] ||
        stock->extents[0].pad < 1 || stock->extents[1].pad < 1 || here->loop_depth > 0)
        return false;
    const Index *rows = generate_extent_index(here, stock->extents[0]);
    const Index *columns = generate_extent_index(here, stock->extents[1]);
    if (!take_spare(nesting,
                    index_offset(here->arena, index_multiply(here->arena, rows, columns), -1)))
        return false;
    const Index *axis = add_axis(here->arena, draft, (Extent){SPARE_SIZE, 1});
    subscripts[0] = index_floor_divide(here->arena, axis, columns);
    subscripts[1] = index_modulo(here->arena, axis, columns);
    nesting->inner.loop_depth += 2;
    return true;
}

static void pass_array(Nesting *nesting, const Stock *stock, const char *name)
{
    Surroundings *here = nesting->outer;
    if (!stock)
        return;
    Draft draft = {.stock = {.root = stock->root, .use = stock->use, .update = stock->update}};
    const Index *subscripts[DIMENSION_LIMIT];
    int rank = stock->array->rank;
    bool is_flat = one_in(here, 6) && flatten(nesting, &draft, stock, subscripts);
    bool transposes = one_in(here, 4);
    for (int k = 0; k < rank && !is_flat; k++) {
        int d = transposes ? rank - 1 - k : k;
        subscripts[d] = stock->pinned[d] ? stock->pinned[d]
                                         : window_subscript(nesting, &draft, stock->extents[d]);
        if (!subscripts[d])
            return;
    }
    draft.window.element = expr_element(here->arena, stock->array, subscripts);
    generate_parameter(&nesting->inner, VARIABLE_ARGUMENT, name, stock->array->type,
                       draft.window.axes.count, draft.stock);
    vector_push(here->arena, &nesting->arguments, (Argument){.window = draft.window});
}

void generate_nested(Surroundings *here)
{
    Nesting nesting = {here, generate_graph(here->arena, here->random, "part"), {0}, false, NULL};
    Surroundings *inner = &nesting.inner;
    nesting.swaps_sizes = one_in(here, 2);
    inner->is_nested = true;
    inner->depth = here->depth + 1;
    inner->loop_depth = here->loop_depth;
    inner->is_parallel = here->is_parallel;
    for (int k = 0; k < SIZE_COUNT; k++)
        vector_push(here->arena, &nesting.arguments,
                    (Argument){.index = here->sizes[nesting.swaps_sizes && k < 2 ? 1 - k : k]});

    const Stock *output = generate_stock(here, CHANGEABLE, 0);
    pass_array(&nesting, output, "B");
    pass_array(&nesting, one_in(here, 4) ? output : generate_stock(here, READABLE, 0), "A");
    pass_array(&nesting, generate_stock(here, READABLE, 1), "x");
    if (nesting.spare)
        nesting.arguments.items[SPARE_SIZE].index = nesting.spare;
    if (one_in(here, 2)) {
        Type type = generate_type(here);
        generate_parameter(inner, VARIABLE_VALUE, "alpha", type, 0, (Stock){.use = USE_FREELY});
        vector_push(here->arena, &nesting.arguments,
                    (Argument){.value = generate_stored_value(here, type, OP_NONE)});
    }
    generate_statements(inner, pick(here, 1, 3));

    for (int uses = one_in(here, 6) ? 2 : 1; uses > 0; uses--) {
        Node *node = node_create(here->graph, NODE_NESTED, "part", NOWHERE);
        node->callee = inner->graph;
        node->arguments = arena_copy(here->arena, nesting.arguments.items,
                                     (size_t)nesting.arguments.count, sizeof(Argument));
        region_append(here->graph, here->region, node);
    }
}
