/* Pointers that swap buffers, as in `old = now; now = next; next = old;`.

   Each is a scalar that says which buffer it has. A statement that uses such pointers and changes
   none of them is lowered once for every choice of buffers that can occur, under a branch on those
   scalars. */
#include "frontend/c/lowering.h"

enum { VERSION_LIMIT = 32 };

bool c_swaps(Lowering *lowering, const CVariable *variable)
{
    const Usage *usage = c_usage(lowering->family, variable);
    const Object *object = table_get(&lowering->objects, variable);
    return lowering->family->manner.follows_swaps &&
           ((object && object->selector) ||
            (usage->is_copied && usage->is_given_copy && usage->assignments && !usage->updates &&
             !c_is_defined_once(lowering->family, variable)));
}

static void select_buffer(Lowering *lowering, const CVariable *variable, const Expr *which)
{
    Object *object = c_object(lowering, variable);
    if (!object->selector)
        object->selector =
            transient_create(lowering->graph, object->region, variable->name, TYPE_I32, 0, NULL);
    object->pointer = (Pointer){0};
    c_store(lowering, expr_variable(lowering->arena, object->selector), OP_NONE, which);
}

static void note_set_up(Lowering *lowering, Move move)
{
    const Region *region = lowering->region;
    while (region && region->owner && region->owner->kind == NODE_SCOPE)
        region = node_region(region->owner);
    move.is_sure = region == lowering->graph->body;
    lowering->has_loose_set_up |= lowering->has_copied_in_loop && !move.source;
    lowering->has_copied_in_loop |= lowering->targets != NULL;
    if (!lowering->has_copied_in_loop)
        vector_push(lowering->family->scratch, &lowering->set_up, move);
}

void c_add_buffer(Lowering *lowering, const CVariable *variable, Pointer pointer)
{
    if (lowering->targets || lowering->has_versions)
        REFUSE(lowering, "set all the buffers up before any is used",
               "a new buffer for '%s', which is swapped", variable->name);
    pointer = c_pointer_freeze(lowering, variable->name, pointer);
    select_buffer(lowering, variable,
                  expr_integer(lowering->arena, TYPE_I32, lowering->buffers.count));
    note_set_up(lowering, (Move){variable, .buffer = lowering->buffers.count});
    vector_push(lowering->family->scratch, &lowering->buffers, pointer);
}

/* The swapped pointer that `expr` names, unless its buffer is decided here. */
static const CVariable *undecided(Lowering *lowering, const CExpr *expr)
{
    const Object *object =
        expr->kind == C_EXPR_VARIABLE ? table_get(&lowering->objects, expr->variable) : NULL;
    return object && object->selector && !object->pointer.array ? expr->variable : NULL;
}

bool c_copy_selector(Lowering *lowering, const CVariable *variable, const CExpr *value)
{
    const CVariable *source = undecided(lowering, c_strip_casts(value));
    const Object *object = c_object(lowering, variable);
    if (!source || object->pointer.array || c_usage(lowering->family, variable)->updates)
        return false;
    select_buffer(lowering, variable,
                  expr_variable(lowering->arena, c_object(lowering, source)->selector));
    note_set_up(lowering, (Move){variable, .source = source});
    return true;
}

typedef struct {
    Lowering *lowering;
    const CVariable *used;
    bool changes;
} Search;

static void search_expr(Search *search, const CExpr *expr)
{
    if (!expr)
        return;
    for (int k = 0; k < expr->operand_count; k++)
        search_expr(search, expr->operands[k]);
    if (expr->kind == C_EXPR_ASSIGN && expr->operands[0]->kind == C_EXPR_VARIABLE) {
        const CVariable *target = expr->operands[0]->variable;
        bool is_outer = table_get(&search->lowering->objects, target);
        search->changes |=
            c_swaps(search->lowering, target) ||
            (is_outer && undecided(search->lowering, c_strip_casts(expr->operands[1])));
    }
    if (!search->used)
        search->used = undecided(search->lowering, expr);
}

static void search_statement(Search *search, const CStatement *statement)
{
    if (!statement)
        return;
    for_each (variable, statement->variables)
        search_expr(search, (*variable)->initializer);
    for_each (member, statement->statements)
        search_statement(search, *member);
    search_expr(search, statement->value);
    search_expr(search, statement->step);
    search_statement(search, statement->start);
    search_statement(search, statement->body);
    search_statement(search, statement->otherwise);
}

/* What a definition tells the statements after it must not depend on the version. */
static bool defines(Lowering *lowering, const CStatement *statement)
{
    const CExpr *value = statement->value;
    return statement->kind == C_STATEMENT_DECLARATION || statement->kind == C_STATEMENT_LABEL ||
           (statement->kind == C_STATEMENT_EXPRESSION && value->kind == C_EXPR_ASSIGN &&
            value->operands[0]->kind == C_EXPR_VARIABLE &&
            c_is_defined_once(lowering->family, value->operands[0]->variable));
}

typedef struct {
    int buffer;
    HoldingList cases; /* in which the pointer has it, or is not set */
} Version;

typedef VECTOR(Version) VersionList;

static VersionList versions_of(Lowering *lowering, const CVariable *pointer)
{
    Arena *scratch = lowering->family->scratch;
    const Holdings *holdings = &lowering->holdings;
    int position = c_holdings_position(holdings, pointer);
    VersionList versions = {0};
    for (int buffer = 0; buffer < lowering->buffers.count; buffer++) {
        Version version = {.buffer = buffer};
        bool occurs = position < 0;
        for_each (holding, holdings->cases) {
            int own = position < 0 ? buffer : (*holding)[position];
            occurs |= own == buffer;
            if (own == buffer || own == NO_BUFFER)
                vector_push(scratch, &version.cases, *holding);
        }
        if (occurs || (versions.count == 0 && buffer + 1 == lowering->buffers.count))
            vector_push(scratch, &versions, version);
    }
    return versions;
}

bool c_lower_versions(Lowering *lowering, const CStatement *statement)
{
    Search search = {.lowering = lowering};
    if (lowering->buffers.count && !defines(lowering, statement))
        search_statement(&search, statement);
    if (!search.used || search.changes)
        return false;
    Arena *arena = lowering->arena;
    Object *object = c_object(lowering, search.used);
    Region *outer = lowering->region;
    if (!lowering->has_versions)
        lowering->holdings = c_holdings_find(lowering);
    HoldingList cases = lowering->holdings.cases;
    VersionList choices = versions_of(lowering, search.used);
    int versions = lowering->version_count, count = choices.count;
    lowering->version_count = (versions ? versions : 1) * count;
    if (lowering->version_count > VERSION_LIMIT)
        REFUSE(lowering, "keep them in one array with another dimension",
               "so many swapped buffers");
    lowering->has_versions = true;
    for (int k = 0; k < count; k++) {
        Pointer buffer = lowering->buffers.items[choices.items[k].buffer];
        lowering->holdings.cases = choices.items[k].cases;
        c_check_elements(lowering, &buffer, search.used->type);
        object->pointer = c_pointer_retype(lowering, buffer, object->rows, object->row_count);
        Region *region = lowering->region;
        if (k + 1 < count) {
            const Expr *is_chosen =
                expr_binary(arena, OP_EQUAL, expr_variable(arena, object->selector),
                            expr_integer(arena, TYPE_I32, choices.items[k].buffer));
            Node *branch = c_append(
                lowering, branch_create(lowering->graph, NULL, statement->location, is_chosen));
            region = branch->body;
            lowering->region = branch->otherwise;
        }
        c_lower_into(lowering, region, statement);
    }
    object->pointer = (Pointer){0};
    lowering->version_count = versions;
    lowering->holdings.cases = cases;
    lowering->region = outer;
    return true;
}
