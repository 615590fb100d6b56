/* Symbols and constants: what a name means if it is no array. */
#include "frontend/dace/reader.h"

#include "graph/edit.h"

Type dace_type(Reader *reader, const json_t *dtype)
{
    Type type = dtype ? code_type_named(document_string(dtype), LANGUAGE_PYTHON) : TYPE_I32;
    if (!type)
        dace_refuse(reader, "the type '%s'",
                    json_is_string(dtype) ? document_string(dtype) : document_kind(dtype));
    return type ? type : TYPE_F64;
}

const Name *dace_find_name(const Reader *reader, const char *text)
{
    const Name *name = reader->at.names;
    while (name && strcmp(name->text, text) != 0)
        name = name->outer;
    return name;
}

static const json_t *declared_type(const Instance *instance, const char *name)
{
    return document_field(document_attribute(instance->sdfg, "symbols"), name);
}

Variable *dace_free_symbol(Reader *reader, const char *name)
{
    Variable *symbol = table_get_text(&reader->free_symbols, name);
    if (symbol)
        return symbol;
    Type type = dace_type(reader, declared_type(reader->at.instance, name));
    bool is_index = type != TYPE_BOOL && type_holds(TYPE_I64, type);
    symbol = variable_create(reader->arena, is_index ? VARIABLE_SYMBOL : VARIABLE_VALUE, name, type,
                             0, NULL);
    table_put_text(reader->scratch, &reader->free_symbols, symbol->name, symbol);
    return symbol;
}

const Expr *dace_mutable_symbol(Reader *reader, const char *name, Type inferred)
{
    Instance *instance = reader->at.instance;
    const Expr *known = table_get_text(&instance->symbols, name);
    if (known)
        return known;
    const json_t *declared = declared_type(instance, name);
    Type type = declared ? dace_type(reader, declared) : inferred == TYPE_I32 ? TYPE_I64 : inferred;
    Variable *scalar = transient_create(reader->graph, instance->scope->body,
                                        dace_identifier(reader, name), type, 0, NULL);
    vector_push(reader->scratch, &reader->mutables, scalar);
    if (!instance->parent)
        table_put(reader->scratch, &reader->own_mutables, scalar, name);
    known = expr_variable(reader->arena, scalar);
    table_put_text(reader->scratch, &instance->symbols, name, known);
    return known;
}

bool dace_has_symbol(const Reader *reader, const char *name)
{
    for (const Instance *instance = reader->at.instance; instance; instance = instance->parent)
        if (table_get_text(&instance->symbols, name) || table_get_text(&instance->assigned, name) ||
            declared_type(instance, name))
            return true;
    return false;
}

const Expr *dace_symbol(Reader *reader, const char *name)
{
    Instance *instance = reader->at.instance;
    const Expr *known = table_get_text(&instance->symbols, name);
    if (known)
        return known;
    if (table_get_text(&instance->assigned, name))
        return dace_mutable_symbol(reader, name, TYPE_I64);
    if (!instance->parent) {
        Variable *symbol = dace_free_symbol(reader, name);
        const Expr *value = expr_variable(reader->arena, symbol);
        return symbol->type == TYPE_U32 ? expr_cast(reader->arena, TYPE_U32, value) : value;
    }
    Position inner = reader->at;
    reader->at.instance = instance->parent;
    reader->at.names = instance->parent_names;
    const Name *hiding = dace_find_name(reader, name);
    known = hiding && hiding->value ? hiding->value : dace_symbol(reader, name);
    reader->at = inner;
    return known;
}

/* ---- Constants */

static const Expr *constant_value(Reader *reader, const json_t *json, Type type)
{
    if (json_is_real(json))
        return dace_convert(
            reader, type,
            expr_literal(reader->arena, TYPE_F64, (Value){.real = json_real_value(json)}));
    if (json_is_integer(json))
        return expr_integer(reader->arena, type, json_integer_value(json));
    return dace_convert(reader, type, dace_value_of(reader, json));
}

typedef VECTOR(Value) ValueList;

static void collect_values(Reader *reader, const json_t *json, const Variable *array, int depth,
                           ValueList *values)
{
    if (depth == array->rank) {
        Value value = {0};
        if (!expr_is_constant(constant_value(reader, json, array->type), &value))
            dace_fail(reader, "one of its values is not a number");
        vector_push(reader->arena, values, value);
        return;
    }
    if (!index_is(array->shape[depth], document_length(json)))
        dace_fail(reader, "its rows differ in length");
    for (int k = 0; k < document_length(json) && !reader->at.has_failed; k++)
        collect_values(reader, document_item(json, k), array, depth + 1, values);
}

static void read_table(Reader *reader, const char *name, const json_t *data, Type type)
{
    const Index *shape[RANK_LIMIT];
    int rank = 0;
    for (const json_t *row = data; json_is_array(row) && rank < RANK_LIMIT;
         row = document_item(row, 0))
        shape[rank++] = index_constant(reader->arena, document_length(row));
    Variable *array = variable_create(reader->arena, VARIABLE_CONSTANT,
                                      dace_identifier(reader, name), type, rank, shape);
    ValueList values = {0};
    collect_values(reader, data, array, 0, &values);
    array->data = values.items;
    vector_push(reader->arena, &reader->graph->constants, array);
    Container *container = arena_new(reader->scratch, Container);
    *container =
        (Container){.name = name, .place = place_whole(reader->arena, array), .is_bound = true};
    table_put_text(reader->scratch, &reader->at.instance->containers, name, container);
}

void dace_read_constants(Reader *reader)
{
    Instance *instance = reader->at.instance;
    json_t *constants = document_attribute(instance->sdfg, "constants_prop"), *pair;
    const char *name;
    json_object_foreach(constants, name, pair)
    {
        Position outer = dace_enter(reader, NULL, "constant", name);
        const json_t *value = document_item(pair, 1), *data = document_field(value, "data");
        Type type = dace_type(reader, document_attribute(document_item(pair, 0), "dtype"));
        if (data || document_field(document_attribute(instance->sdfg, "_arrays"), name))
            read_table(reader, name, data ? data : value, type);
        else
            table_put_text(reader->scratch, &instance->symbols, name,
                           constant_value(reader, value, type));
        reader->at = outer;
    }
}
