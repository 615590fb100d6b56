/* C's statements other than loops: blocks, branches, switches and jumps. */
#include "frontend/c/lowering.h"

/* Later cases of a switch stand beside the earlier ones, not in their `else`. */
enum { CASE_NESTING_LIMIT = 12 };

void c_lower_into(Lowering *lowering, Region *region, const CStatement *statement)
{
    Region *outer = lowering->region;
    int fact_count = lowering->facts.count;
    lowering->region = region;
    if (statement)
        c_lower_statement(lowering, statement);
    lowering->region = outer;
    lowering->facts.count = fact_count;
}

static Node *append_scope(Lowering *lowering, const char *name)
{
    Node *scope = node_create(lowering->graph, NODE_SCOPE, NULL, lowering->location);
    table_put(lowering->family->scratch, &lowering->names, scope,
              is_identifier(name) ? name : NULL);
    return c_append(lowering, scope);
}

/* ---- Jumps. */

static bool is_target_of(const Target *target, const CStatement *jump)
{
    if (jump->kind == C_STATEMENT_GOTO)
        return target->label && strcmp(target->label, jump->text) == 0;
    return jump->kind == C_STATEMENT_BREAK
               ? !target->label
               : jump->kind == C_STATEMENT_CONTINUE && target->iteration;
}

static void lower_jump(Lowering *lowering, const CStatement *jump)
{
    Arena *arena = lowering->arena;
    if (jump->value && lowering->result)
        c_store(lowering, expr_variable(arena, lowering->result), OP_NONE,
                c_lower_value(lowering, jump->value).value);
    else
        c_lower_effect(lowering, jump->value);
    const Target *target = lowering->targets;
    for (; target; target = target->outer) {
        bool is_found = is_target_of(target, jump);
        if (target->on_leaving.target && !(is_found && jump->kind == C_STATEMENT_CONTINUE))
            c_store(lowering, target->on_leaving.target, OP_NONE, target->on_leaving.value);
        if (is_found)
            break;
    }
    if (!target && jump->kind != C_STATEMENT_RETURN)
        REFUSE(lowering, "move the label to a block around the goto",
               "a goto into another block or into a switch");
    if (target && target->next)
        c_store(lowering, expr_variable(arena, target->next), OP_NONE,
                expr_integer(arena, TYPE_I32, target->position));
    bool continues = jump->kind == C_STATEMENT_CONTINUE;
    Node *node = !target ? NULL : continues ? target->iteration : target->node;
    JumpKind kind = !node                                  ? JUMP_RETURN
                    : continues && node->kind == NODE_LOOP ? JUMP_CONTINUE
                                                           : JUMP_BREAK;
    c_append(lowering, jump_create(lowering->graph, kind, node, jump->location));
}

static bool ends_in_jump(const Region *region)
{
    return region->last && region->last->kind == NODE_JUMP;
}

/* ---- Blocks, and the labels in them. */

typedef struct {
    const CStatement *const *items;
    int count;
} Statements;

static void lower_sequence(Lowering *lowering, Region *region, Statements statements)
{
    Region *outer = lowering->region;
    int fact_count = lowering->facts.count;
    lowering->region = region;
    for (int k = 0; k < statements.count; k++)
        c_lower_statement(lowering, statements.items[k]);
    lowering->region = outer;
    lowering->facts.count = fact_count;
}

/* A label that a goto reaches, before the statement at `position` of its block. */
typedef struct {
    const char *name;
    int position;
} Landing;

typedef VECTOR(Landing) Landings;

/* Each label follows a scope that holds all before it, so a goto is a break. */
static void lower_forward(Lowering *lowering, Statements statements, Landings landings)
{
    if (landings.count) {
        Landing last = landings.items[--landings.count];
        Region *outer = lowering->region;
        Node *scope = append_scope(lowering, arena_format(lowering->arena, "before_%s", last.name));
        Target target = {.outer = lowering->targets, .node = scope, .label = last.name};
        lowering->targets = &target;
        lowering->region = scope->body;
        lower_forward(lowering, (Statements){statements.items, last.position}, landings);
        lowering->targets = target.outer;
        lowering->region = outer;
        statements =
            (Statements){statements.items + last.position, statements.count - last.position};
    }
    lower_sequence(lowering, lowering->region, statements);
}

static void add_transition(Lowering *lowering, Node *from, Node *to, const Expr *condition)
{
    vector_push(
        lowering->arena, &from->region->transitions,
        (Transition){.from = from, .to = to, .condition = condition, .location = from->location});
}

/* The stretches between labels are the blocks of a machine. A goto says in `next` which one is to
   run, and leaves its own. */
static void lower_machine(Lowering *lowering, Statements statements, Landings landings)
{
    Arena *arena = lowering->arena, *scratch = lowering->family->scratch;
    const Target *outer_targets = lowering->targets;
    Region *outer = lowering->region;
    Variable *next = c_scalar(lowering, "next", TYPE_I32);
    Region *machine = append_scope(lowering, "gotos")->body;
    machine->is_machine = true;
    Target *targets = arena_array(scratch, Target, landings.count);
    NodeList blocks = {0};
    for (int k = 0; k <= landings.count; k++) {
        lowering->region = machine;
        const char *name = k ? arena_format(scratch, "at_%s", landings.items[k - 1].name) : "start";
        Node *block = append_scope(lowering, name);
        vector_push(scratch, &blocks, block);
        for (int t = 0; t < landings.count; t++)
            targets[t] = (Target){.outer = t ? &targets[t - 1] : outer_targets,
                                  .node = block,
                                  .label = landings.items[t].name,
                                  .next = next,
                                  .position = t + 1};
        lowering->targets = &targets[landings.count - 1];
        lowering->region = block->body;
        c_store(lowering, expr_variable(arena, next), OP_NONE,
                expr_integer(arena, TYPE_I32, k + 1));
        int first = k ? landings.items[k - 1].position : 0;
        int end = k < landings.count ? landings.items[k].position : statements.count;
        lower_sequence(lowering, block->body, (Statements){statements.items + first, end - first});
    }
    for (int k = 0; k < blocks.count; k++) {
        for (int t = 1; t < blocks.count && node_own_jump(blocks.items[k]); t++)
            if (t != k + 1)
                add_transition(lowering, blocks.items[k], blocks.items[t],
                               expr_binary(arena, OP_EQUAL, expr_variable(arena, next),
                                           expr_integer(arena, TYPE_I32, t)));
        if (k + 1 < blocks.count)
            add_transition(lowering, blocks.items[k], blocks.items[k + 1], NULL);
    }
    lowering->targets = outer_targets;
    lowering->region = outer;
}

static void lower_block(Lowering *lowering, Statements statements)
{
    Family *family = lowering->family;
    const FunctionUsage *function = table_get(&family->functions, lowering->function);
    Landings landings = {0};
    bool is_backward = false;
    for (int k = 0; k < statements.count; k++)
        for (const CStatement *label = statements.items[k]; label->kind == C_STATEMENT_LABEL;
             label = label->body) {
            const LabelUsage *usage = table_get_text(&function->labels, label->text);
            if (usage->is_reached)
                vector_push(family->scratch, &landings, (Landing){label->text, k});
            is_backward |= usage->is_backward;
        }
    if (landings.count > NESTING_LIMIT)
        REFUSE(lowering, NULL, "a block with more than %d labels", NESTING_LIMIT);
    if (is_backward)
        lower_machine(lowering, statements, landings);
    else
        lower_forward(lowering, statements, landings);
}

/* ---- Switches. */

/* The statements from one case label to the next. */
typedef struct {
    const Expr *matches; /* NULL if it has only `default` */
    bool is_default;
    VECTOR(const CStatement *) statements;
} Case;

typedef VECTOR(Case) Cases;

static Cases collect_cases(Lowering *lowering, const CStatement *body, Number selector)
{
    Arena *scratch = lowering->family->scratch;
    Cases cases = {0};
    for_each (member, body->statements) {
        const CStatement *statement = *member;
        Case entry = {0};
        for (; statement->kind == C_STATEMENT_CASE || statement->kind == C_STATEMENT_DEFAULT;
             statement = statement->body) {
            entry.is_default |= !statement->value;
            if (!statement->value)
                continue;
            Number value = c_convert(lowering, c_lower_value(lowering, statement->value),
                                     selector.value->type);
            entry.matches = expr_or(lowering->arena, entry.matches,
                                    c_compare(lowering, C_EQUAL, selector, value));
        }
        if (statement != *member)
            vector_push(scratch, &cases, entry);
        if (cases.count)
            vector_push(scratch, &cases.items[cases.count - 1].statements, statement);
        else
            for_each (variable, statement->variables)
                if ((*variable)->storage == C_STORAGE_LOCAL)
                    c_declare_local(lowering, *variable);
    }
    return cases;
}

/* A case runs if it matches, or if the one before it ran and fell through. */
static void lower_cases(Lowering *lowering, Node *scope, Cases cases)
{
    Arena *arena = lowering->arena;
    const Expr *any = NULL, *falling = NULL;
    for_each (entry, cases)
        any = expr_or(arena, any, entry->matches);
    const Expr *none = any ? expr_not(arena, any) : expr_bool(arena, true);
    bool is_exhaustive = true;
    lowering->region = scope->body;
    for (int k = 0; k < cases.count; k++) {
        const Case *entry = &cases.items[k];
        Statements statements = {entry->statements.items, entry->statements.count};
        const Expr *runs = expr_or(arena, expr_or(arena, falling, entry->matches),
                                   entry->is_default ? none : NULL);
        if (is_exhaustive && entry->is_default && k == cases.count - 1)
            runs = expr_bool(arena, true);
        Node *branch =
            c_append(lowering, branch_create(lowering->graph, NULL, scope->location, runs));
        lower_sequence(lowering, branch->body, statements);
        falling = ends_in_jump(branch->body) ? NULL : runs;
        if (!falling && branch->body->last->target == scope)
            node_delete(lowering->graph, branch->body->last);
        is_exhaustive &= !falling && k < CASE_NESTING_LIMIT;
        if (is_exhaustive)
            lowering->region = branch->otherwise;
    }
}

static void lower_switch(Lowering *lowering, const CStatement *statement)
{
    Number selector = c_snapshot(lowering, "selector", c_lower_value(lowering, statement->value));
    Cases cases = collect_cases(lowering, statement->body, selector);
    Region *outer = lowering->region;
    Node *scope = append_scope(lowering, "cases");
    Target target = {.outer = lowering->targets, .node = scope};
    lowering->targets = &target;
    lower_cases(lowering, scope, cases);
    lowering->targets = target.outer;
    lowering->region = outer;
}

/* ---- The rest. */

static void lower_if(Lowering *lowering, const CStatement *statement)
{
    const Expr *condition = c_lower_condition(lowering, statement->value);
    if (condition->kind == EXPR_LITERAL) {
        c_lower_into(lowering, lowering->region,
                     condition->literal.bits ? statement->body : statement->otherwise);
        return;
    }
    Node *branch =
        c_append(lowering, branch_create(lowering->graph, NULL, statement->location, condition));
    int fact_count = lowering->facts.count;
    c_assume_condition(lowering, condition, true);
    c_lower_into(lowering, branch->body, statement->body);
    lowering->facts.count = fact_count;
    c_assume_condition(lowering, condition, false);
    c_lower_into(lowering, branch->otherwise, statement->otherwise);
    if (!ends_in_jump(branch->body))
        lowering->facts.count = fact_count;
}

static void lower_declaration(Lowering *lowering, const CStatement *statement)
{
    for_each (variable, statement->variables) {
        bool is_idle = !c_usage(lowering->family, *variable)->mentions &&
                       !(*variable)->initializer && !c_is_pointer((*variable)->type);
        if ((*variable)->storage != C_STORAGE_LOCAL || is_idle)
            continue;
        c_declare_local(lowering, *variable);
        if ((*variable)->initializer)
            c_initialize(lowering, *variable, (*variable)->initializer);
    }
}

void c_lower_statement(Lowering *lowering, const CStatement *statement)
{
    lowering->location = statement->location;
    if (c_lower_versions(lowering, statement))
        return;
    if (c_is_loop(statement)) {
        c_lower_loop(lowering, statement);
        return;
    }
    switch (statement->kind) {
    case C_STATEMENT_BLOCK:
        lower_block(lowering,
                    (Statements){statement->statements.items, statement->statements.count});
        break;
    case C_STATEMENT_DECLARATION:
        lower_declaration(lowering, statement);
        break;
    case C_STATEMENT_EXPRESSION:
        c_lower_effect(lowering, statement->value);
        break;
    case C_STATEMENT_IF:
        lower_if(lowering, statement);
        break;
    case C_STATEMENT_SWITCH:
        lower_switch(lowering, statement);
        break;
    case C_STATEMENT_LABEL:
        if (c_is_loop(statement->body) && is_identifier(statement->text))
            table_put(lowering->family->scratch, &lowering->names,
                      c_lower_loop(lowering, statement->body), statement->text);
        else
            c_lower_statement(lowering, statement->body);
        break;
    case C_STATEMENT_UNSUPPORTED:
        REFUSE(lowering, NULL, "%s", statement->text);
    default:
        lower_jump(lowering, statement);
    }
}
