/* One use of a graph: the outermost, or a nested one, which is read in place. */
#include "frontend/dace/reader.h"

void dace_open_instance(Reader *reader, const json_t *sdfg)
{
    static const char *const pasted[] = {"global_code", "init_code", "exit_code"};
    Instance *instance = arena_new(reader->scratch, Instance);
    *instance =
        (Instance){.sdfg = sdfg, .parent = reader->at.instance, .parent_names = reader->at.names};
    dace_enter(reader, sdfg, "graph", document_string(document_attribute(sdfg, "name")));
    instance->scope = dace_add_wrapper(reader);
    reader->at.instance = instance;
    reader->at.names = NULL;
    reader->at.state = NULL;
    reader->at.loop = reader->at.iteration = NULL;
    for (int k = 0; k < COUNT_OF(pasted); k++) {
        json_t *targets = document_attribute(sdfg, pasted[k]), *code;
        const char *target;
        json_object_foreach(targets, target, code)
        {
            dace_refuse_pasted_code(reader, code, pasted[k]);
            reader->at.has_failed = false;
        }
    }
    dace_read_constants(reader);
}

void dace_read_instance(Reader *reader)
{
    dace_read_region(reader, reader->at.instance->sdfg);
    dace_declare_transients(reader);
}

/* What each inner symbol is given, in the outer graph's terms. */
static Table evaluate_mapping(Reader *reader, const json_t *node, const json_t *sdfg)
{
    Table values = {0};
    json_t *mapping = document_attribute(node, "symbol_mapping"), *text;
    const char *name;
    json_object_foreach(mapping, name, text)
    {
        const json_t *declared = document_field(document_attribute(sdfg, "symbols"), name);
        const Expr *value = dace_value_of(reader, text);
        Type type = declared ? dace_type(reader, declared) : value->type;
        if (type_is(type, CLASS_INTEGER) && type_is(value->type, CLASS_INTEGER) && type != TYPE_U64)
            value = expr_from_index(reader->arena, dace_index_of(reader, text));
        else if (!type_is(type, CLASS_INTEGER) || type == TYPE_U64)
            value = dace_convert(reader, type, value);
        table_put_text(reader->scratch, &values, name, value);
    }
    return values;
}

void dace_read_nested(Reader *reader, const json_t *node, ConnectorList connectors)
{
    const json_t *sdfg = document_attribute(node, "sdfg");
    if (strcmp(document_kind(sdfg), "SDFG") != 0) {
        dace_refuse(reader, "a nested graph that is not in this file");
        return;
    }
    Table values = evaluate_mapping(reader, node, sdfg);
    bool follows_refusal = reader->at.has_failed;
    dace_open_instance(reader, sdfg);
    Instance *instance = reader->at.instance;
    for_each (entry, values.entries)
        table_put_text(reader->scratch, &instance->symbols, entry->key, entry->value);
    for_each (connector, connectors) {
        Container *container = dace_container(reader, connector->name);
        reader->at.has_failed = follows_refusal;
        if (container && container->descriptor)
            dace_bind_view(reader, container,
                           reader->is_recent ? connector->whole : &connector->place);
        else if (*connector->name)
            dace_fail(reader, "it has no array for the connector '%s'", connector->name);
    }
    /* The arguments have their shapes, so now the symbols may change. */
    dace_find_assigned(reader, sdfg);
    for_each (entry, values.entries) {
        const Expr *value = entry->value;
        if (!table_get_text(&instance->assigned, entry->key))
            continue;
        table_put_text(reader->scratch, &instance->symbols, entry->key, NULL);
        dace_assign(reader, dace_mutable_symbol(reader, entry->key, value->type), OP_NONE, value);
    }
    dace_read_instance(reader);
}
