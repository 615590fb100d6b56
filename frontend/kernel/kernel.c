/* Reads a file of kernels, and builds a graph for each use of one. */
#include "frontend/kernel.h"

#include "frontend/kernel/builder.h"
#include "graph/access.h"

/* How many expression nodes a file may expand to, beyond two for each of its tokens. */
#define EXPANSION_LIMIT 500000
#define TOKEN_LIMIT 5000000
#define STATEMENT_LIMIT 300000
#define PARAMETER_LIMIT 10000

static void note_assigned(Builder *builder, const Syntax *syntax)
{
    if (syntax->kind == SYNTAX_ADDRESS)
        syntax = syntax->children.items[0];
    if (syntax->kind == SYNTAX_NAME)
        table_put_text(builder->arena, &builder->assigned, syntax->text, syntax);
}

/* A scalar that is passed by reference counts as assigned. */
static void note_references(Builder *builder, const Syntax *syntax)
{
    if (!syntax)
        return;
    const Entity *callee = syntax->kind == SYNTAX_CALL
                               ? scope_find_callable(&builder->reader->globals, syntax->text)
                               : NULL;
    for (int i = 0; i < syntax->children.count; i++) {
        if (callee && i < callee->declaration->parameters.count &&
            callee->declaration->parameters.items[i].type.is_array)
            note_assigned(builder, syntax->children.items[i]);
        note_references(builder, syntax->children.items[i]);
    }
}

/* Finds the names that are assigned, and refuses a label that is written twice. */
static void survey(Builder *builder, StatementList block, Table *labels)
{
    for_each (entry, block) {
        const Statement *statement = *entry;
        if (statement->label) {
            const Statement *earlier = table_get_text(labels, statement->label);
            if (earlier)
                builder_fail(builder, statement->location, "label '%s' is already used on line %d",
                             statement->label, earlier->location.line);
            table_put_text(builder->arena, labels, statement->label, statement);
        }
        if (statement->target)
            note_assigned(builder, statement->target);
        note_references(builder, statement->target);
        note_references(builder, statement->value);
        for_each (index, statement->indices)
            note_references(builder, *index);
        survey(builder, statement->body, labels);
        survey(builder, statement->otherwise, labels);
    }
}

static Variable *declare_parameter(Builder *builder, const Parameter *parameter, bool is_entry)
{
    const TypeSyntax *type = &parameter->type;
    Scope *scope = builder->parameters;
    bool is_symbol = !type->is_array && type_is(type->type, CLASS_SIGNED) &&
                     (type->is_size || !table_get_text(&builder->assigned, parameter->name));
    VariableKind kind = is_symbol        ? VARIABLE_SYMBOL
                        : type->is_array ? VARIABLE_ARGUMENT
                                         : VARIABLE_VALUE;
    Layout layout = {0};
    IndexList shape = declaration_shape(builder, scope, builder->instance->kernel, parameter->name,
                                        type, &layout);
    Variable *variable = variable_create(builder->arena, kind, parameter->name, type->type,
                                         shape.count, shape.items);
    variable->location = parameter->location;
    variable->is_size = is_symbol && type->is_size && is_entry;
    if (is_symbol && type->is_size && !is_entry) {
        Variable *size = variable_copy(builder->arena, variable);
        size->is_size = true;
        rewriter_rename(builder->sizes, variable, size);
    }
    if (is_symbol)
        scope_declare_symbol(builder, scope, variable, "a size");
    else
        scope_declare(builder, scope, parameter->name,
                      (Entity){.kind = ENTITY_VARIABLE,
                               .location = parameter->location,
                               .variable = variable,
                               .layout = layout});
    return variable;
}

/* Scalars come first, so that a shape may use a size that is listed after it. */
static void declare_parameters(Builder *builder, const Statement *kernel, bool is_entry)
{
    int count = kernel->parameters.count;
    if (count > PARAMETER_LIMIT)
        builder_fail(builder, kernel->location, "a kernel has at most %d parameters",
                     PARAMETER_LIMIT);
    Variable **variables = arena_array(builder->arena, Variable *, count);
    for (int arrays = 0; arrays < 2; arrays++)
        for (int p = 0; p < count; p++)
            if (kernel->parameters.items[p].type.is_array == arrays)
                variables[p] = declare_parameter(builder, &kernel->parameters.items[p], is_entry);
    for (int p = 0; p < count; p++)
        vector_push(builder->arena, &builder->graph->parameters, variables[p]);
}

static Instance *adopt_instance(Arena *arena, const Statement *kernel)
{
    Instance *instance = arena_new(arena, Instance);
    Effects effects = region_effects(arena, kernel->graph->body);
    *instance = (Instance){
        .kernel = kernel, .graph = kernel->graph, .has_callback = effects.callback != NULL};
    for_each (access, effects.accesses)
        if (access_writes(access))
            table_put(arena, &instance->written, access->array, access->array);
    return instance;
}

static Instance *build_instance(Reader *reader, const Statement *kernel, const char *overlaps)
{
    Arena *arena = reader->arena;
    table_put(arena, &reader->built, kernel, kernel);
    if (kernel->graph)
        return adopt_instance(arena, kernel);
    Graph *graph = graph_create(arena, kernel->name);
    graph->location = kernel->location;
    Instance *instance = arena_new(arena, Instance);
    *instance = (Instance){.kernel = kernel, .graph = graph, .overlaps = overlaps};
    Scope *scope = scope_create(arena, &reader->globals);
    Builder builder = {.reader = reader,
                       .arena = arena,
                       .instance = instance,
                       .graph = graph,
                       .place = {.region = graph->body, .scope = scope},
                       .parameters = scope,
                       .sizes = &(Rewriter){.arena = arena}};
    Table labels = {0};
    survey(&builder, kernel->body, &labels);
    declare_parameters(&builder, kernel, reader->active.count == 0);
    vector_push(arena, &reader->active, kernel);
    statement_build_block(&builder, kernel->body);
    reader->active.count--;
    labels_assign(&builder);
    return instance;
}

static void refuse_recursion(const Builder *caller, const Statement *kernel, Location call)
{
    Text cycle = {.arena = caller->arena};
    for_each (active, caller->reader->active)
        if (*active == kernel || cycle.length > 0)
            text_format(&cycle, "%s -> ", (*active)->name);
    if (cycle.length > 0)
        builder_fail(caller, call, "kernel '%s' is recursive: %s%s\nuse a loop instead",
                     kernel->name, text_string(&cycle), kernel->name);
}

const Instance *kernel_instantiate(Builder *caller, const Statement *kernel, const char *overlaps,
                                   Location call)
{
    Reader *reader = caller->reader;
    refuse_recursion(caller, kernel, call);
    const char *key = arena_format(reader->arena, "%s %s", kernel->name, overlaps ? overlaps : "");
    const Instance *instance = table_get_text(&reader->instances, key);
    if (instance)
        return instance;
    if (++reader->block_depth > NESTING_LIMIT)
        builder_fail(caller, call, "blocks and calls are nested more than %d deep", NESTING_LIMIT);
    instance = build_instance(reader, kernel, overlaps);
    reader->block_depth--;
    table_put_text(reader->arena, &reader->instances, key, instance);
    return instance;
}

static const Statement *find_entry(const Builder *builder, StatementList declarations,
                                   const char *entry, Location file)
{
    const Statement *found = NULL;
    StringList names = {0};
    for_each (declaration, declarations) {
        if ((*declaration)->kind != STATEMENT_KERNEL)
            continue;
        vector_push(builder->arena, &names, (*declaration)->name);
        if (!entry || strcmp(entry, (*declaration)->name) == 0)
            found = *declaration;
    }
    if (names.count == 0)
        builder_fail(builder, file, "the file has no kernel");
    if (!found)
        builder_fail(builder, file, "there is no kernel '%s'%s", entry,
                     suggest_spelling(builder->arena, entry, names));
    return found;
}

/* Constants and externs are checked in a graph that is then dropped. */
static void declare_globals(Builder *builder, StatementList declarations)
{
    for_each (declaration, declarations)
        if ((*declaration)->kind == STATEMENT_GRID)
            grid_declare(builder, *declaration);
        else
            scope_declare_statement(builder, *declaration);
    for_each (entry, declarations) {
        const Statement *declaration = *entry;
        if (declaration->kind == STATEMENT_CONST)
            scope_find(builder, builder->place.scope, declaration->name);
        if (declaration->kind == STATEMENT_EXTERN &&
            (declaration->type.is_array ||
             (declaration->is_pure && declaration->type.type == TYPE_VOID)))
            builder_fail(builder, declaration->location,
                         "'%s' must return a scalar, as in '-> f64'", declaration->name);
    }
}

static Graph *build_file(Reader *reader, StatementList declarations, const char *entry,
                         Location file)
{
    Instance outside = {.graph = graph_create(reader->arena, "file")};
    Builder builder = {.reader = reader,
                       .arena = reader->arena,
                       .instance = &outside,
                       .graph = outside.graph,
                       .place = {.region = outside.graph->body, .scope = &reader->globals}};
    declare_globals(&builder, declarations);
    Graph *graph =
        build_instance(reader, find_entry(&builder, declarations, entry, file), NULL)->graph;

    /* A mistake in a kernel that nothing calls is still a mistake. */
    for_each (declaration, declarations)
        if ((*declaration)->kind == STATEMENT_KERNEL && !table_get(&reader->built, *declaration))
            build_instance(reader, *declaration, NULL);
    return graph;
}

Graph *source_build(Arena *arena, StatementList declarations, const char *entry, Location start,
                    size_t tokens, Diagnostics *diagnostics)
{
    Reader *reader = arena_new(arena, Reader);
    reader->arena = arena;
    reader->diagnostics = diagnostics;
    reader->work_limit = EXPANSION_LIMIT + 2 * (int64_t)tokens;
    if (setjmp(reader->failure))
        return NULL;
    return build_file(reader, declarations, entry, start);
}

Graph *kernel_read(Arena *arena, const char *file, const char *text, const char *entry,
                   Diagnostics *diagnostics)
{
    Location start = {arena_string(arena, file), 1, 1};
    diagnostics_add_source(diagnostics, start.file, text);
    StatementList declarations = {0};
    TextSize size = {0};
    if (!lexer_measure(text, start, (TextSize){TOKEN_LIMIT, STATEMENT_LIMIT}, &size, diagnostics) ||
        !source_parse(arena, start.file, text, &declarations, diagnostics))
        return NULL;
    return source_build(arena, declarations, entry, start, (size_t)size.tokens, diagnostics);
}
