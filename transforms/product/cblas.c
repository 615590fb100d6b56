/* cblas: hand a matrix product to cblas_sgemm or cblas_dgemm. */
#include "graph/linkage.h"
#include "transforms/product/product.h"

/* The values that every cblas.h gives its enumerations. */
enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112, ARGUMENT_COUNT = 14 };

typedef struct {
    const Expr *element;
    bool is_transposed;
} Matrix;

typedef struct {
    Product product;
    Matrix left, right, output;
    const Expr *scale;
} Plan;

static bool follows(Arena *arena, const Index *subscript, const Plan *plan, const Axis *axis)
{
    const Index *rest = index_subtract(arena, subscript, index_symbol(arena, axis->symbol));
    for_each (iterator, plan->product.iterators)
        if (index_mentions(rest, *iterator))
            return false;
    return !rest->has_value;
}

/* Whether the expression is an element that the two axes move by one row and by one column. */
static bool find_matrix(Arena *arena, const Plan *plan, const Expr *element, const Axis *down,
                        const Axis *across, Matrix *matrix)
{
    if (element->kind != EXPR_ELEMENT || element->variable->rank < 2 || matrix->element)
        return false;
    int last = element->variable->rank - 1;
    for (int axis = 0; axis < last - 1; axis++)
        for_each (iterator, plan->product.iterators)
            if (index_mentions(element->subscripts[axis], *iterator))
                return false;
    for (int turned = 0; turned < 2 && !element->variable->strides; turned++)
        if (follows(arena, element->subscripts[last - 1 + turned], plan, down) &&
            follows(arena, element->subscripts[last - turned], plan, across)) {
            *matrix = (Matrix){element, turned};
            return true;
        }
    return false;
}

static bool find_factors(Arena *arena, Plan *plan, const Expr *expr)
{
    const Product *product = &plan->product;
    if (expr->kind == EXPR_OPERATION && expr->op == OP_MULTIPLY)
        return find_factors(arena, plan, expr->operands[0]) &&
               find_factors(arena, plan, expr->operands[1]);
    if (expr->kind == EXPR_OPERATION && expr->op == OP_NEGATE) {
        plan->scale = expr_unary(arena, OP_NEGATE, plan->scale);
        return find_factors(arena, plan, expr->operands[0]);
    }
    if (expr->kind == EXPR_LITERAL || (expr->kind == EXPR_ELEMENT && expr->variable->rank == 0)) {
        plan->scale = expr_binary(arena, OP_MULTIPLY, plan->scale, expr);
        return true;
    }
    return find_matrix(arena, plan, expr, &product->rows, &product->depth, &plan->left) ||
           find_matrix(arena, plan, expr, &product->depth, &product->columns, &plan->right);
}

static bool is_box(const Product *product)
{
    for_each (index, product->domain) {
        int count = 0;
        for_each (iterator, product->iterators)
            count += index_mentions(*index, *iterator);
        if (count > 1)
            return false;
    }
    return product->iterators.count == 3;
}

static const char *routine_name(Type type)
{
    return type == TYPE_F32 ? "cblas_sgemm" : "cblas_dgemm";
}

static Function *find_routine(const Graph *graph, Type type)
{
    for_each (function, graph->functions)
        if (strcmp((*function)->name, routine_name(type)) == 0)
            return *function;
    return NULL;
}

static Function *create_routine(Arena *arena, Type type)
{
    static const char kinds[] = "iiiiiiscicispi"; /* int, scalar, constant pointer, pointer */
    Function *routine = function_create(arena, routine_name(type), TYPE_VOID, false);
    for (const char *kind = kinds; *kind; kind++)
        vector_push(arena, &routine->parameters,
                    (FunctionParameter){.type = *kind == 'i' ? TYPE_I32 : type,
                                        .is_pointer = *kind == 'c' || *kind == 'p',
                                        .is_const = *kind == 'c'});
    return routine;
}

static bool require_routine(Step *step, Type type)
{
    const Function *known = find_routine(step->graph, type);
    const Function *wanted = create_routine(step->scratch, type);
    bool agrees = !known || (!known->is_pure && known->parameters.count == ARGUMENT_COUNT);
    for (int k = 0; known && agrees && k < ARGUMENT_COUNT; k++)
        agrees = known->parameters.items[k].type == wanted->parameters.items[k].type &&
                 known->parameters.items[k].is_pointer == wanted->parameters.items[k].is_pointer;
    return agrees || refuse(step, "the graph declares '%s' in another way", known->name);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Arena *arena = step->graph->arena;
    const Product *product = &plan->product;
    if (!step->graph->may_reassociate)
        return refuse(step, "a BLAS rounds in its own way; 'reassociate' allows that");
    for (const Node *outer = node_parent(step->nodes[0]); outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP)
            return refuse(step, "the map '%s' around it may make no calls; 'sequentialize' it",
                          outer->label);
    if (!product_find(step, &plan->product))
        return false;
    if (!is_box(product) || product->is_in_place)
        return refuse(step, "gemm takes three rectangular ranges, and operands that it leaves "
                            "unchanged; 'microkernel' takes more");
    const Assignment *update = &product->update;
    Type type = update->target->type;
    plan->scale = expr_integer(arena, type, 1);
    if (update->update != OP_ADD || !type_is(type, CLASS_REAL) ||
        !find_factors(arena, plan, update->value) ||
        !find_matrix(arena, plan, update->target, &product->rows, &product->columns,
                     &plan->output) ||
        plan->output.is_transposed)
        return refuse(step, "gemm adds a multiple of the product of two real row-major matrices, "
                            "and this update does not; 'microkernel' takes more");
    const Matrix *matrices[] = {&plan->left, &plan->right, &plan->output};
    for (int k = 0; k < COUNT_OF(matrices); k++) {
        const Link *link = linkage_find(step->graph, matrices[k]->element->variable);
        if (link && link->form == FORM_ROW_TABLE)
            return refuse(
                step,
                "the rows of '%s' may lie anywhere, and gemm takes them evenly spaced; 'microkernel' takes more",
                link->name);
    }
    return require_routine(step, type);
}

/* An int for the call, which is made only if all of them fit. */
static const Expr *as_int(Arena *arena, const Index *index, const Expr **fits)
{
    const Expr *test = expr_relation(arena, index, OP_LESS_EQUAL, index_constant(arena, INT32_MAX));
    *fits = expr_and(arena, *fits, test);
    return expr_cast(arena, TYPE_I32, expr_from_index(arena, index));
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    const Product *product = &plan->product;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Type type = plan->scale->type;
    Function *routine = find_routine(graph, type);
    if (!routine)
        vector_push(arena, &graph->functions, routine = create_routine(arena, type));

    ExprList arguments = {0};
    const Matrix *matrices[] = {&plan->left, &plan->right, &plan->output};
    vector_push(arena, &arguments, expr_integer(arena, TYPE_I32, ROW_MAJOR));
    for (int k = 0; k < 2; k++)
        vector_push(
            arena, &arguments,
            expr_integer(arena, TYPE_I32, matrices[k]->is_transposed ? TRANSPOSED : AS_STORED));
    const Axis *axes[] = {&product->rows, &product->columns, &product->depth};
    Rewriter corner = {.arena = arena, .scratch = step->scratch};
    Domain nonempty = product->domain;
    const Expr *fits = NULL;
    for (int k = 0; k < COUNT_OF(axes); k++) {
        Stretch bounds = product_bounds(arena, product, axes[k]->symbol);
        rewriter_set_symbol(&corner, axes[k]->symbol, bounds.begin);
        nonempty = domain_project(arena, nonempty, axes[k]->symbol);
        vector_push(arena, &arguments, as_int(arena, stretch_length(arena, bounds), &fits));
    }
    for (int k = 0; k < COUNT_OF(matrices); k++) {
        const Expr *first = rewrite_expr(&corner, matrices[k]->element);
        Variable *array = first->variable;
        if (k != 1)
            vector_push(arena, &arguments, k == 0 ? plan->scale : expr_integer(arena, type, 1));
        vector_push(arena, &arguments, expr_address(arena, array, first->subscripts));
        vector_push(arena, &arguments, as_int(arena, array->shape[array->rank - 1], &fits));
    }

    Node *nest = step->nodes[0];
    Node *branch = branch_create(graph, derived_label(step, nest, "fits"), nest->location,
                                 expr_and(arena, domain_condition(arena, nonempty), fits));
    Assignment call = {.value = expr_call(arena, routine, arguments.items, arguments.count),
                       .location = nest->location};
    node_wrap(graph, nest, branch);
    region_append(graph, branch->otherwise, nest);
    region_append(graph, branch->body,
                  tasklet_create(graph, derived_label(step, nest, "gemm"), call));
}

const Transform blas_call = {
    .name = "cblas",
    .summary = "hand a matrix product to cblas_sgemm or cblas_dgemm",
    .description =
        "The product adds a multiple of two real matrices, either of them transposed, over three "
        "rectangular ranges. `x.gemm` makes the call, and `x` stays for sizes that do not fit an "
        "int. Link with a BLAS, and in C input include cblas.h. It needs `reassociate`, and no "
        "level chooses it. `weir verify` counts the new call as a difference.",
    .pattern = {{"product", KIND_ITERATION | KIND(NODE_LIBRARY), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .adds_call = true,
    .example_kernel = "kernel product(n: size, A: f64[n, n], B: f64[n, n], C: f64[n, n]) {\n"
                      "  add: for i in 0:n, j in 0:n, k in 0:n {\n"
                      "    C[i, j] += A[i, k] * B[j, k]\n"
                      "  }\n"
                      "}\n",
    .example_script = "reassociate\ncblas add",
};
