/* The statements of tasklets and loops, and writes that resolve conflicts. */
#include "frontend/dace/reader.h"

#include "graph/edit.h"

CodeList dace_parse_code(Reader *reader, const char *text)
{
    CodeList statements = {0};
    const char *fault =
        code_parse_statements(reader->scratch, text ? text : "", reader->at.language, &statements);
    if (!fault)
        return statements;
    dace_refuse(reader, "the %s '%.60s': %s",
                reader->at.language == LANGUAGE_CPP ? "C++" : "Python", text + strspn(text, " \n"),
                fault);
    return (CodeList){0};
}

/* ---- Conflict resolution */

const Syntax *dace_parse_lambda(Reader *reader, const char *text)
{
    const Syntax *lambda;
    const char *fault = code_parse_lambda(reader->scratch, text, &lambda);
    if (fault)
        dace_fail(reader, "cannot read '%.80s': %s", text, fault);
    return fault ? NULL : lambda;
}

static const Expr *apply_lambda(Reader *reader, const Syntax *lambda, const Expr *old,
                                const Expr *value)
{
    const Name *outer = reader->at.names;
    dace_bind(reader, (Name){.text = lambda->children.items[0]->text, .value = old});
    dace_bind(reader, (Name){.text = lambda->children.items[1]->text, .value = value});
    const Expr *result = dace_value(reader, lambda->children.items[2]);
    reader->at.names = outer;
    return result;
}

/* Whether the operands from `first` on are the lambda's two parameters, in either order. */
static bool takes_both(const Syntax *lambda, const Syntax *operation, int first)
{
    if (operation->children.count != first + 2)
        return false;
    const Syntax *left = operation->children.items[first];
    const Syntax *right = operation->children.items[first + 1];
    const char *old = lambda->children.items[0]->text, *value = lambda->children.items[1]->text;
    return left->kind == SYNTAX_NAME && right->kind == SYNTAX_NAME &&
           ((strcmp(left->text, old) == 0 && strcmp(right->text, value) == 0) ||
            (strcmp(left->text, value) == 0 && strcmp(right->text, old) == 0));
}

static Operator commutative_operator(const Syntax *lambda)
{
    const Syntax *body = lambda->children.items[2];
    if (body->op == OP_SELECT) {
        const Syntax *test = body->children.items[0];
        if (test->op < OP_LESS || test->op > OP_GREATER_EQUAL || !takes_both(lambda, test, 0) ||
            !takes_both(lambda, body, 1))
            return OP_NONE;
        bool keeps_left = strcmp(test->children.items[0]->text, body->children.items[1]->text) == 0;
        return keeps_left == (test->op <= OP_LESS_EQUAL) ? OP_MIN : OP_MAX;
    }
    if (!takes_both(lambda, body, 0))
        return OP_NONE;
    const char *name = code_last_name(body->text);
    return body->kind != SYNTAX_CALL                              ? body->op
           : strcmp(name, "min") == 0 || strcmp(name, "Min") == 0 ? OP_MIN
           : strcmp(name, "max") == 0 || strcmp(name, "Max") == 0 ? OP_MAX
                                                                  : OP_NONE;
}

Operator dace_resolution_operator(Reader *reader, const char *resolution, Type type)
{
    const Syntax *lambda = dace_parse_lambda(reader, resolution);
    Operator op = lambda ? commutative_operator(lambda) : OP_NONE;
    if (type == TYPE_BOOL)
        op = op == OP_AND || op == OP_MIN || op == OP_MULTIPLY ? OP_BIT_AND
             : op == OP_OR || op == OP_MAX || op == OP_ADD     ? OP_BIT_OR
                                                               : op;
    return operator_is_update(op) && type_is(type, operator_info(op)->classes) ? op : OP_NONE;
}

static bool subtracts_value(const Syntax *lambda)
{
    const Syntax *body = lambda->children.items[2];
    return body->op == OP_SUBTRACT && takes_both(lambda, body, 0) &&
           strcmp(body->children.items[0]->text, lambda->children.items[0]->text) == 0;
}

void dace_store(Reader *reader, const Expr *target, const char *resolution, const Expr *value)
{
    if (target->kind != EXPR_ELEMENT || target->variable->kind == VARIABLE_CONSTANT) {
        dace_fail(reader, "it writes something that cannot change");
        return;
    }
    value = dace_convert(reader, target->type, value);
    Operator op = resolution ? dace_resolution_operator(reader, resolution, target->type) : OP_NONE;
    const Syntax *lambda = resolution && !op ? dace_parse_lambda(reader, resolution) : NULL;
    if (!lambda) {
        dace_assign(reader, target, op, value);
    } else if (subtracts_value(lambda) && target->type != TYPE_BOOL) {
        dace_assign(reader, target, OP_ADD, dace_operate(reader, OP_NEGATE, value, NULL));
    } else {
        /* No update says this, so the writes must take turns. */
        dace_assign(reader, target, OP_NONE, apply_lambda(reader, lambda, target, value));
        dace_order_maps(reader);
    }
}

/* ---- Statements */

typedef struct {
    Reader *reader;
    Region *locals; /* declares them */
} Run;

static void run_list(Run *run, CodeList statements);

static const Expr *declare_local(Run *run, const Code *code, const Expr *value)
{
    Reader *reader = run->reader;
    Type type = code->type_name ? code_type_named(code->type_name, reader->at.language) : TYPE_VOID;
    if (!type && (!value || (code->type_name && strcmp(code->type_name, "auto") != 0)))
        dace_refuse(reader, "the type of '%s'", code->target->text);
    type = type ? type : value ? value->type : TYPE_F64;
    Variable *local = transient_create(reader->graph, run->locals,
                                       dace_identifier(reader, code->target->text), type, 0, NULL);
    const Expr *target = expr_variable(reader->arena, local);
    dace_bind(reader, (Name){.text = code->target->text, .value = target, .is_assignable = true});
    return target;
}

static void run_assignment(Run *run, const Code *code)
{
    Reader *reader = run->reader;
    const Syntax *syntax = code->target;
    if (syntax->kind != SYNTAX_NAME && syntax->kind != SYNTAX_SUBSCRIPT) {
        dace_refuse(reader, "an assignment to anything but a name or an element");
        return;
    }
    const Name *name = dace_find_name(reader, syntax->text);
    if (name && name->is_assignable && dace_record_of(reader, name->place) && code->value &&
        !code->op) {
        dace_store_record(reader, name, code->value);
        return;
    }
    const Expr *value = code->value ? dace_blas_value(reader, code->value) : NULL, *target;
    if (code->value && !value)
        value = dace_value(reader, code->value);
    if (code->op)
        value = dace_operate(reader, code->op, dace_value(reader, syntax), value);
    bool is_declared = code->type_name && reader->at.language == LANGUAGE_CPP;
    bool is_symbol = !name && table_get_text(&reader->at.instance->assigned, syntax->text);
    if (name && name->is_assignable && !is_declared) {
        target = dace_value(reader, syntax);
    } else if (is_symbol && !is_declared && value) {
        target = dace_mutable_symbol(reader, syntax->text, value->type);
    } else if (syntax->kind == SYNTAX_NAME && (!name || is_declared)) {
        target = declare_local(run, code, value);
        name = NULL;
    } else {
        dace_fail(reader, "it assigns '%s', which is not one of its outputs", syntax->text);
        return;
    }
    if (value)
        dace_store(reader, target, name ? name->resolution : NULL, value);
}

/* Python's locals outlive the block that defines them; those of C++ do not. */
static void run_inside(Run *run, Region *region, CodeList statements)
{
    Reader *reader = run->reader;
    Position outer = reader->at;
    reader->at.region = region;
    if (dace_descend(reader))
        run_list(run, statements);
    reader->at.region = outer.region;
    reader->at.depth = outer.depth;
    if (reader->at.language == LANGUAGE_CPP)
        reader->at.names = outer.names;
}

/* A branch around one assignment becomes its guard. */
static void run_if(Run *run, const Code *code)
{
    Reader *reader = run->reader;
    const Expr *test = dace_convert(reader, TYPE_BOOL, dace_value(reader, code->value));
    Node *branch = dace_add(reader, NODE_BRANCH, "if");
    branch->condition = test;
    run_inside(run, branch->body, code->body);
    run_inside(run, branch->otherwise, code->otherwise);
    Node *only = region_only_statement(branch->body);
    if (!only || only->kind != NODE_TASKLET || only->assignments.items->guard ||
        branch->otherwise->first || branch->body->transients.count)
        return;
    only->assignments.items->guard = test;
    node_insert_before(reader->graph, branch, only);
    node_delete(reader->graph, branch);
}

static Range read_python_range(Reader *reader, const Code *code)
{
    Arena *arena = reader->arena;
    const Syntax *call = code->value;
    const Index *bounds[] = {index_constant(arena, 0), index_constant(arena, 0),
                             index_constant(arena, 1)};
    int count = call->children.count;
    if (call->kind != SYNTAX_CALL || strcmp(call->text, "range") != 0 || count < 1 || count > 3)
        dace_refuse(reader, "a loop over anything but a range");
    else
        for (int k = 0; k < count; k++)
            bounds[k + (count == 1)] = index_from_expr(
                arena, dace_convert(reader, TYPE_I64, dace_value(reader, call->children.items[k])));
    return (Range){symbol_create(arena, dace_identifier(reader, code->target->text)), bounds[0],
                   bounds[1], bounds[2]};
}

static void run_loop(Run *run, const Code *code)
{
    Reader *reader = run->reader;
    Position outer = reader->at;
    Node *loop;
    if (code->kind == CODE_FOR) {
        Range range = read_python_range(reader, code);
        loop = dace_add(reader, NODE_LOOP, range.iterator->name);
        vector_push(reader->arena, &loop->ranges, range);
        dace_bind(reader, (Name){.text = code->target->text,
                                 .value = expr_variable(reader->arena, range.iterator)});
    } else {
        const Expr *test = dace_convert(reader, TYPE_BOOL, dace_value(reader, code->value));
        loop = dace_add(reader, NODE_LOOP, "loop");
        loop->condition = test;
    }
    reader->at.region = loop->body;
    reader->at.loop = loop;
    reader->at.iteration = dace_add_wrapper(reader);
    run_inside(run, reader->at.region, code->body);
    run_inside(run, loop->body, code->otherwise);
    outer.has_failed = reader->at.has_failed;
    reader->at = outer;
}

static void run_list(Run *run, CodeList statements)
{
    Reader *reader = run->reader;
    for_each (code, statements) {
        switch (code->kind) {
        case CODE_ASSIGN:
            run_assignment(run, code);
            break;
        case CODE_CALL:
            if (!dace_call_blas(reader, code->value))
                dace_refuse(reader, "a call of '%s'", code->value->text);
            break;
        case CODE_IF:
            run_if(run, code);
            break;
        case CODE_WHILE:
        case CODE_FOR:
            run_loop(run, code);
            break;
        case CODE_BLOCK:
            run_inside(run, reader->at.region, code->body);
            break;
        case CODE_BREAK:
        case CODE_CONTINUE:
            dace_leave(reader, code->kind == CODE_BREAK ? reader->at.loop : reader->at.iteration);
            break;
        }
    }
}

void dace_run(Reader *reader, CodeList statements)
{
    run_list(&(Run){reader, reader->at.region}, statements);
}
