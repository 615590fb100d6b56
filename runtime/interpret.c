/* The interpreter's control flow. The rest of it is in runtime/interpreter/. */
#include "runtime/interpret.h"

#include "runtime/interpreter/run.h"

/* Whatever runs nodes returns the jump that is leaving them, or NULL if they ran to their end. */
static const Node *run_task(Run *run, const Task *task);

static void set_symbol(Run *run, Slot *slot, int64_t number)
{
    const Variable *symbol = slot->variable;
    slot->value.integer = number;
    if (symbol->is_size && number < 0)
        run_stop(run, OUTCOME_FAULT, "the size '%s' is %lld", symbol->name, (long long)number);
    Value held;
    if (symbol->type != TYPE_I64 && value_convert(slot->value, TYPE_I64, symbol->type, &held) &&
        held.integer != number)
        run_stop(run, OUTCOME_FAULT, "'%s' is %lld, which does not fit in %s", symbol->name,
                 (long long)number, type_name(symbol->type));
}

static void bind_symbol(Run *run, Slot *slot, int64_t number)
{
    set_symbol(run, slot, number);
    vector_push(run->arena, &run->symbols, slot);
}

static void bind_scalar(Run *run, Slot *slot, Value value)
{
    memory_create(run, slot);
    value_store(slot->variable->type, value, slot->data);
}

static void run_actions(Run *run, ActionList actions)
{
    for_each (action, actions)
        evaluate_action(run, action);
}

static bool holds(Run *run, int site, const Formula *condition)
{
    run->site = site;
    return evaluate_condition(run, condition);
}

static const Task *follow_transition(Run *run, const Task *task)
{
    for_each (exit, task->exits) {
        if (holds(run, exit->site, exit->condition)) {
            run_spend(run, 1);
            run_actions(run, exit->actions);
            return exit->to;
        }
    }
    return NULL;
}

static const Node *run_block(Run *run, const Block *block)
{
    for_each (transient, block->transients)
        memory_create(run, *transient);
    for (const Task *task = block->first; task;) {
        bool is_subject = run->meter && run->meter->subject == task->node;
        if (is_subject)
            meter_start(run);
        const Node *jump = run_task(run, task);
        run->is_metering &= !is_subject;
        if (jump)
            return jump;
        task = block->is_machine ? follow_transition(run, task) : task->next;
    }
    return NULL;
}

static bool is_unordered(const Node *node)
{
    return node->kind == NODE_MAP || node->is_unordered;
}

static const Node *run_iteration(Run *run, const Task *task)
{
    run->site = task->site;
    run_spend(run, 1);
    if (is_unordered(task->node))
        memory_enter_iteration(run);
    const Node *jump = run_block(run, task->body);
    return jump && jump->target == task->node && jump->jump == JUMP_CONTINUE ? NULL : jump;
}

static const Node *run_sweeps(Run *run, const Task *task, int dimension)
{
    if (dimension == task->sweeps.count)
        return run_iteration(run, task);
    const Sweep *sweep = &task->sweeps.items[dimension];
    run->site = task->site;
    run_spend(run, dimension > 0);
    int64_t value = evaluate_sum(run, &sweep->begin);
    int64_t end = evaluate_sum(run, &sweep->end), step = evaluate_sum(run, &sweep->step);
    const Node *jump = NULL;
    while (!jump && (step > 0 ? value < end : step < 0 && value > end)) {
        bind_symbol(run, sweep->iterator, value);
        jump = run_sweeps(run, task, dimension + 1);
        run->symbols.count--;
        if (__builtin_add_overflow(value, step, &value))
            break;
    }
    return jump;
}

static const Node *run_while(Run *run, const Task *task)
{
    const Node *jump = NULL;
    while (!jump && holds(run, task->site, task->condition))
        jump = run_iteration(run, task);
    return jump;
}

static void run_nest(Run *run, const Task *task)
{
    if (is_unordered(task->node))
        memory_enter_map(run, task);
    run_sweeps(run, task, 0);
    if (is_unordered(task->node))
        memory_leave_map(run);
}

/* Runs a scope or a nested graph. Shapes come last, since they may use any of the symbols. */
static const Node *run_with_inputs(Run *run, const Task *task)
{
    int outer_symbols = run->symbols.count;
    run_spend(run, task->node->kind == NODE_NESTED);
    for_each (input, task->inputs) {
        VariableKind kind = input->slot->variable->kind;
        if (kind == VARIABLE_SYMBOL)
            bind_symbol(run, input->slot, evaluate_sum(run, &input->index));
        else if (kind == VARIABLE_VALUE)
            bind_scalar(run, input->slot, evaluate_formula(run, input->value));
        run->control_depth++;
        for_each (capture, input->view.captures)
            *capture->value = evaluate_formula(run, capture->formula);
        run->control_depth--;
    }
    for_each (input, task->inputs) {
        if (input->view.element) {
            input->slot->view = &input->view;
            memory_measure(run, input->slot);
        }
    }
    const Node *jump = run_block(run, task->body);
    run->symbols.count = outer_symbols;
    return jump;
}

static const Node *run_task(Run *run, const Task *task)
{
    const Node *jump = NULL;
    run->site = task->site;
    switch (task->node->kind) {
    case NODE_STATE:
        return run_block(run, task->body);
    case NODE_BRANCH:
        return run_block(run,
                         holds(run, task->site, task->condition) ? task->body : task->otherwise);
    case NODE_JUMP:
        return task->node;
    case NODE_LOOP:
        jump = task->sweeps.count ? run_sweeps(run, task, 0) : run_while(run, task);
        break;
    case NODE_SCOPE:
        jump = run_with_inputs(run, task);
        break;
    case NODE_TASKLET:
        run_actions(run, task->actions);
        break;
    case NODE_MAP:
    case NODE_LIBRARY:
        run_nest(run, task);
        break;
    case NODE_NESTED:
        run_with_inputs(run, task);
        break;
    }
    return jump && jump->target == task->node ? NULL : jump;
}

static void run_graph(Run *run, const Arguments *arguments)
{
    if (setjmp(run->stop))
        return;
    for_each (slot, run->plan->slots)
        if ((*slot)->variable->kind == VARIABLE_CONSTANT)
            memory_create_constant(run, *slot);
    for (int k = 0; k < arguments->count; k++) {
        Slot *slot = run->plan->parameters.items[k];
        const Buffer *buffer = &arguments->buffers[k];
        if (slot->variable->kind == VARIABLE_ARGUMENT)
            memory_adopt(run, slot, buffer);
        else if (slot->variable->kind == VARIABLE_VALUE)
            bind_scalar(run, slot, value_load(slot->variable->type, buffer->data));
        else
            bind_symbol(run, slot, value_load(slot->variable->type, buffer->data).integer);
    }
    if (run->meter && !run->meter->subject)
        meter_start(run);
    run_block(run, run->plan->body);
}

Outcome interpret(const Graph *graph, Arguments *arguments, const InterpretOptions *options,
                  Trace *trace, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(diagnostics->arena);
    Plan *plan = plan_create(arena, graph);
    arena_defer(arena, memory_release, plan);
    Run run = {.arena = arena, .plan = plan, .diagnostics = diagnostics};
    run.step_budget = options && options->step_budget ? options->step_budget : DEFAULT_STEP_BUDGET;
    run.externals = options && options->externals
                        ? options->externals
                        : externals_load(arena, (StringList){0}, 0, diagnostics);
    run.flushes_denormals = graph->flushes_denormals || (options && options->flushes_denormals);
    run.meter = options ? options->meter : NULL;
    run_graph(&run, arguments);
    if (trace)
        *trace = run.trace;
    arena_destroy(arena);
    return run.outcome;
}
