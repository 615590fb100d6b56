/* Reading what a graph declares: parameters, constants and functions. */
#include "serialize/reader.h"

#include "serialize/format.h"

bool xml_refuse_name(Reader *reader, const char *name, Location location)
{
    if (names_find(&reader->names, name) || names_find_function(&reader->names, name))
        return report_error(reader->diagnostics, location, "'%s' is already declared", name);
    return report_error(reader->diagnostics, location,
                        "'%s' has a meaning in expressions, and cannot be declared", name);
}

static const char *own_name(const Element *element)
{
    const char *external = xml_attribute(element, "external");
    return external ? external : xml_attribute(element, "name");
}

Variable *xml_declare_variable(Reader *reader, const Element *element, VariableKind kind)
{
    Variable *variable =
        variable_create(reader->arena, kind, own_name(element),
                        xml_type_named(xml_attribute(element, "type"), TYPE_I64), 0, NULL);
    variable->is_size = element_is(element, "size");
    variable->is_open = xml_flag_attribute(element, "open");
    variable->storage = (Storage)xml_word_attribute(element, "storage", format_storages);
    variable->alignment = xml_count_attribute(element, "alignment");
    xml_locate(reader, &variable->location, element, NULL);
    if (names_bind(&reader->names, xml_attribute(element, "name"), variable))
        return variable;
    xml_refuse_name(reader, xml_attribute(element, "name"),
                    xml_attribute_location(element, "name"));
    return NULL;
}

static bool reads_data(const Reader *reader, const Index *extent)
{
    return extent->has_value && expr_reads_data(expr_from_index(reader->arena, extent));
}

bool xml_read_shape(Reader *reader, const Element *element, Variable *array)
{
    IndexList shape = {0}, strides = {0};
    if (!xml_read_indices(reader, element_attribute(element, "shape"), &shape) ||
        !xml_read_indices(reader, element_attribute(element, "strides"), &strides))
        return false;
    if (shape.count > RANK_LIMIT)
        return report_error(reader->diagnostics, xml_attribute_location(element, "shape"),
                            "an array may have at most %d dimensions", RANK_LIMIT);
    if (xml_attribute(element, "strides") && strides.count != shape.count)
        return report_error(reader->diagnostics, xml_attribute_location(element, "strides"),
                            "'%s' needs one stride for each dimension: %d, not %d", array->name,
                            shape.count, strides.count);
    for (int i = 0; i < shape.count; i++)
        if (reads_data(reader, shape.items[i]) ||
            (strides.count > 0 && reads_data(reader, strides.items[i])))
            return report_error(reader->diagnostics, element->location,
                                "the shape and strides of '%s' cannot depend on data", array->name);
    array->rank = shape.count;
    array->shape = shape.items;
    array->strides = strides.count > 0 ? strides.items : NULL;
    return true;
}

static bool read_table(Reader *reader, const Element *element, Variable *constant)
{
    int64_t count = variable_constant_size(constant);
    if (count < 0)
        return report_error(reader->diagnostics, xml_attribute_location(element, "shape"),
                            "constant '%s' needs a shape of plain numbers", constant->name);
    Excerpt text = element->content;
    ValueList values = {0};
    if (!xml_parsed(
            reader, text,
            parse_values(&reader->parser, text.text, text.start.location, constant->type, &values)))
        return false;
    if (values.count != count)
        return report_error(reader->diagnostics, element->location,
                            "constant '%s' needs %lld values, but has %d", constant->name,
                            (long long)count, values.count);
    constant->data = count > 0 ? values.items : arena_new(reader->arena, Value);
    return true;
}

static bool declare_function(Reader *reader, const Element *element)
{
    Function *function =
        function_create(reader->arena, own_name(element),
                        xml_type_named(xml_attribute(element, "result"), TYPE_VOID),
                        xml_flag_attribute(element, "pure"));
    xml_locate(reader, &function->location, element, NULL);
    StringList words = xml_list_attribute(reader, element, "parameters");
    for_each (word, words) {
        const char *type = arena_substring(reader->scratch, *word, strcspn(*word, "*"));
        vector_push(reader->arena, &function->parameters,
                    (FunctionParameter){.type = xml_type_named(type, TYPE_VOID),
                                        .is_pointer = strchr(*word, '*') != NULL});
    }
    function->c_result = xml_c_type_attribute(element, "returns");
    function->fixed_count = xml_count_attribute(element, "fixed");
    function->hidden_count = xml_count_attribute(element, "hidden");
    int position = 0;
    for_each_child (child, element) {
        if (position == words.count)
            return report_error(reader->diagnostics, child->location, "'%s' has only %d parameters",
                                function->name, words.count);
        function->parameters.items[position].c_type = xml_c_type_attribute(child, "type");
        function->parameters.items[position++].is_const = xml_flag_attribute(child, "const");
    }
    vector_push(reader->arena, &reader->graph->functions, function);
    return names_bind_function(&reader->names, xml_attribute(element, "name"), function) ||
           xml_refuse_name(reader, xml_attribute(element, "name"),
                           xml_attribute_location(element, "name"));
}

/* Whether the element declares a parameter or a constant, and of which kind. */
static bool declares_variable(const Element *element, VariableKind *kind)
{
    static const char *const elements[] = {"size", "symbol", "array", "value", "constant", NULL};
    static const VariableKind kinds[] = {VARIABLE_SYMBOL, VARIABLE_SYMBOL, VARIABLE_ARGUMENT,
                                         VARIABLE_VALUE, VARIABLE_CONSTANT};
    int position = format_find_word(elements, element->name);
    if (position >= 0)
        *kind = kinds[position];
    return position >= 0;
}

bool xml_read_declarations(Reader *reader, const Element *element, ReadGraph *read)
{
    Graph *graph = reader->graph;
    VariableKind kind;
    for_each_child (child, element) {
        if (element_is(child, "function") && !declare_function(reader, child))
            return false;
        if (!declares_variable(child, &kind))
            continue;
        Variable *variable = xml_declare_variable(reader, child, kind);
        if (!variable)
            return false;
        if (kind == VARIABLE_CONSTANT) {
            vector_push(reader->arena, &graph->constants, variable);
        } else {
            vector_push(reader->arena, &graph->parameters, variable);
            vector_push(reader->scratch, &read->parameter_spellings, xml_attribute(child, "name"));
        }
    }
    for_each (spelling, read->parameter_spellings)
        table_put_text(reader->scratch, &read->parameter_positions, *spelling, spelling);

    for_each_child (child, element) {
        if (!declares_variable(child, &kind))
            continue;
        Variable *variable = names_find(&reader->names, xml_attribute(child, "name"));
        if (!xml_read_shape(reader, child, variable) ||
            (kind == VARIABLE_CONSTANT && !read_table(reader, child, variable)))
            return false;
    }
    return true;
}
