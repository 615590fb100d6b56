/* Transients of a flat struct type, which np.argmin and np.argmax use. Each field becomes an array
   of its own. A place stands on the first, and the others have the same subscripts. */
#include "frontend/dace/reader.h"

enum { FIELD_LIMIT = 16 };

const Record *dace_record_of(const Reader *reader, const Place *place)
{
    return place ? table_get(&reader->records, place->root) : NULL;
}

Type dace_first_field_type(Reader *reader, const json_t *dtype)
{
    const json_t *fields = document_field(dtype, "data");
    if (strcmp(document_kind(dtype), "struct") != 0 || document_length(fields) > FIELD_LIMIT ||
        document_length(fields) == 0)
        return dace_type(reader, dtype);
    return dace_type(reader, document_item(document_item(fields, 0), 1));
}

void dace_make_fields(Reader *reader, Variable *first, const json_t *dtype)
{
    const json_t *fields = document_field(dtype, "data");
    if (!fields || reader->at.has_failed)
        return;
    Record *record = arena_new(reader->scratch, Record);
    const char *name = first->name;
    for (int k = 0; k < document_length(fields); k++) {
        const json_t *pair = document_item(fields, k);
        Field field = {document_string(document_item(pair, 0)),
                       k ? variable_copy(reader->arena, first) : first};
        field.array->type = dace_type(reader, document_item(pair, 1));
        field.array->name =
            arena_format(reader->arena, "%s_%s", name, dace_identifier(reader, field.name));
        vector_push(reader->scratch, record, field);
    }
    table_put(reader->scratch, &reader->records, first, record);
}

static const Expr *field_of(Reader *reader, const Place *place, const Field *field)
{
    Place own = *place;
    own.root = field->array;
    if (!place_is_single(place))
        dace_refuse(reader, "a connector that holds many structs");
    return place_element(reader->arena, &own, NULL);
}

static void bind_field(Reader *reader, const char *name, const Field *field, const Expr *value)
{
    dace_bind(reader, (Name){.text = arena_format(reader->scratch, "%s.%s", name, field->name),
                             .value = value});
}

void dace_bind_fields(Reader *reader, const char *name, const Place *place)
{
    const Record *record = dace_record_of(reader, place);
    for (int k = 0; record && k < record->count; k++)
        bind_field(reader, name, &record->items[k], field_of(reader, place, &record->items[k]));
}

/* Evaluates `Struct(field=value, ...)` into a scalar for each field. */
static void construct(Reader *reader, const Record *record, const Syntax *call, const Expr **values)
{
    for (int k = 0; k < record->count; k++) {
        const Field *field = &record->items[k];
        const Syntax *given = NULL;
        for_each (option, call->children)
            if ((*option)->kind == SYNTAX_OPTION && strcmp((*option)->text, field->name) == 0)
                given = (*option)->children.items[0];
        values[k] = dace_temporary(reader, field->name, field->array->type);
        if (given && call->children.count == record->count)
            dace_assign(reader, values[k], OP_NONE, dace_value(reader, given));
        else
            dace_refuse(reader, "a struct that is not built by naming each field");
    }
}

void dace_store_record(Reader *reader, const Name *output, const Syntax *value)
{
    const Record *record = dace_record_of(reader, output->place);
    const Expr *values[FIELD_LIMIT];
    construct(reader, record, value, values);
    const Syntax *lambda =
        output->resolution ? dace_parse_lambda(reader, output->resolution) : NULL;
    if (lambda) {
        const Name *outer = reader->at.names;
        dace_bind_fields(reader, lambda->children.items[0]->text, output->place);
        for (int k = 0; k < record->count; k++)
            bind_field(reader, lambda->children.items[1]->text, &record->items[k], values[k]);
        construct(reader, record, lambda->children.items[2], values);
        reader->at.names = outer;
        dace_order_maps(reader);
    }
    for (int k = 0; k < record->count; k++)
        dace_assign(reader, field_of(reader, output->place, &record->items[k]), OP_NONE, values[k]);
}
