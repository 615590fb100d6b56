/* Writing what a graph declares: variables, constants and functions. */
#include "serialize/writer.h"

#define TABLE_LINE_WIDTH 88

static void write_names(Writer *writer, const char *spelling, const char *external)
{
    writer_attribute(writer, "name", spelling);
    writer_attribute(writer, "external",
                     external && strcmp(spelling, external) != 0 ? external : NULL);
}

void writer_begin_variable(Writer *writer, const char *element, const Variable *variable,
                           bool is_parameter)
{
    writer_begin(writer, element);
    write_names(writer, names_of(writer->names, variable), is_parameter ? variable->name : NULL);
    if (variable->kind != VARIABLE_SYMBOL || variable->type != TYPE_I64)
        writer_attribute(writer, "type", type_name(variable->type));
    writer_indices(writer, "shape", variable->shape, variable->rank);
    writer_indices(writer, "strides", variable->strides, variable->rank);
    writer_flag(writer, "open", variable->is_open);
    if (variable->kind == VARIABLE_TRANSIENT) {
        writer_word(writer, "storage", format_storages, (int)variable->storage);
        writer_count(writer, "alignment", variable->alignment);
    }
    writer_location(writer, variable->location);
}

void writer_variables(Writer *writer, VariableList variables, bool are_parameters)
{
    for_each (variable, variables) {
        writer_begin_variable(writer, format_variable_element(*variable), *variable,
                              are_parameters);
        writer_end(writer);
    }
}

/* A table too long for one line is wrapped, and each row of a wide one starts a line. */
static const char *table_text(Arena *arena, const Variable *constant)
{
    static const char line_break[] = "\n      ";
    int64_t count = variable_constant_size(constant), row = count;
    if (constant->rank > 1 && constant->shape[constant->rank - 1]->constant > 1)
        row = constant->shape[constant->rank - 1]->constant;

    Text text = {.arena = arena};
    size_t line_start = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *value = value_text(arena, constant->type, constant->data[i]);
        if (i > 0 &&
            (i % row == 0 || text.length - line_start + strlen(value) > TABLE_LINE_WIDTH)) {
            text_format(&text, ",%s", line_break);
            line_start = text.length;
        } else if (i > 0) {
            text_append(&text, ", ");
        }
        text_append(&text, value);
    }
    if (line_start == 0 && text.length < TABLE_LINE_WIDTH / 2)
        return text_string(&text);
    return arena_format(arena, "%s%s\n    ", line_break, text_string(&text));
}

static void write_function(Writer *writer, const Function *function)
{
    Text parameters = {.arena = writer->arena};
    for_each (parameter, function->parameters) {
        writer_append_word(&parameters, type_name(parameter->type));
        text_append(&parameters, parameter->is_pointer ? "*" : "");
    }
    writer_begin(writer, "function");
    write_names(writer, names_of_function(writer->names, function), function->name);
    writer_attribute(writer, "parameters", parameters.length ? text_string(&parameters) : NULL);
    writer_attribute(writer, "result",
                     function->result == TYPE_VOID ? NULL : type_name(function->result));
    writer_flag(writer, "pure", function->is_pure);
    writer_attribute(writer, "returns", c_type_name(function->c_result));
    writer_count(writer, "fixed", function->fixed_count);
    writer_count(writer, "hidden", function->hidden_count);
    writer_location(writer, function->location);
    bool is_declared = false;
    for_each (parameter, function->parameters)
        is_declared |= parameter->c_type || parameter->is_const;
    for (int k = 0; is_declared && k < function->parameters.count; k++) {
        writer_begin(writer, "takes");
        writer_attribute(writer, "type", c_type_name(function->parameters.items[k].c_type));
        writer_flag(writer, "const", function->parameters.items[k].is_const);
        writer_end(writer);
    }
    writer_end(writer);
}

void writer_declarations(Writer *writer, const Graph *graph)
{
    for_each (parameter, graph->parameters)
        names_declare(writer->names, *parameter);
    writer_variables(writer, graph->parameters, true);
    for_each (function, graph->functions) {
        names_declare_function(writer->names, *function);
        write_function(writer, *function);
    }
    for_each (constant, graph->constants) {
        names_declare(writer->names, *constant);
        writer_begin_variable(writer, "constant", *constant, false);
        writer_end_with_text(writer, table_text(writer->arena, *constant));
    }
}
