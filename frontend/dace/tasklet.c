/* Tasklets. DaCe reads their inputs before the code and writes their outputs after it. Here a
   connector is its element itself, unless the code could tell the difference. */
#include "frontend/dace/reader.h"

/* How often the code may assign a name, or any name for NULL; 2 stands for more too. */
static int count_assignments(CodeList statements, const char *name)
{
    int count = 0;
    for_each (code, statements) {
        if (code->kind == CODE_ASSIGN && (!name || strcmp(code->target->text, name) == 0))
            count += code->op ? 2 : 1;
        int inside = count_assignments(code->body, name) + count_assignments(code->otherwise, name);
        count += code->kind == CODE_WHILE || code->kind == CODE_FOR ? 2 * inside : inside;
    }
    return count < 2 ? count : 2;
}

/* Whether another connector on that side reaches the same array. */
static bool is_shared(ConnectorList connectors, const Connector *connector, bool with_output)
{
    for_each (other, connectors)
        if (other != connector && other->is_output == with_output &&
            other->place.root == connector->place.root)
            return true;
    return false;
}

static bool has_twin(ConnectorList connectors, const Connector *connector)
{
    for_each (other, connectors)
        if (other != connector && other->is_output && strcmp(other->name, connector->name) == 0)
            return true;
    return false;
}

static void bind_place(Reader *reader, const Connector *connector, const Place *place)
{
    dace_bind(reader,
              (Name){.text = connector->name,
                     .place = arena_copy(reader->scratch, place, 1, sizeof *place),
                     .resolution = place == &connector->place ? connector->resolution : NULL,
                     .is_assignable = connector->is_output || place != &connector->place});
}

/* Returns the scalar that stands for the connector. */
static const Expr *bind_scalar(Reader *reader, const Connector *connector)
{
    const Expr *scalar = dace_temporary(reader, connector->name, connector->place.root->type);
    Place place = place_whole(reader->arena, scalar->variable);
    bind_place(reader, connector, &place);
    return scalar;
}

static void bind_inputs(Reader *reader, ConnectorList connectors, CodeList code)
{
    bool is_long = count_assignments(code, NULL) > 1;
    for_each (input, connectors) {
        if (input->is_output)
            continue;
        if (dace_record_of(reader, &input->place))
            dace_bind_fields(reader, input->name, &input->place);
        if (place_is_single(&input->place) && !dace_record_of(reader, &input->place) &&
            (count_assignments(code, input->name) ||
             (is_long && is_shared(connectors, input, true))))
            dace_assign(reader, bind_scalar(reader, input), OP_NONE,
                        place_element(reader->arena, &input->place, NULL));
        else
            bind_place(reader, input, &input->place);
    }
}

static void check_attributes(Reader *reader, const json_t *node)
{
    static const char *const pasted[] = {"code_global", "code_init", "code_exit"};
    for (int k = 0; k < COUNT_OF(pasted); k++)
        dace_refuse_pasted_code(reader, document_attribute(node, pasted[k]), pasted[k]);
    if (document_length(document_attribute(node, "state_fields")))
        dace_refuse(reader, "its state_fields");
    const char *language = code_last_name(
        document_string(document_field(document_attribute(node, "code"), "language")));
    reader->at.language = strcmp(language, "CPP") == 0 ? LANGUAGE_CPP : LANGUAGE_PYTHON;
    if (*language && strcmp(language, "Python") != 0 && strcmp(language, "CPP") != 0)
        dace_refuse(reader, "code in %s", language);
}

void dace_read_tasklet(Reader *reader, const json_t *node, ConnectorList connectors)
{
    check_attributes(reader, node);
    CodeList code =
        dace_parse_code(reader, document_text(reader->scratch, document_attribute(node, "code")));
    reader->at.loop = reader->at.iteration = NULL;
    bind_inputs(reader, connectors, code);
    bool is_long = count_assignments(code, NULL) > 1;
    const Expr **held = arena_array(reader->scratch, const Expr *, connectors.count + 1);
    Table scalars = {0};
    for (int k = 0; k < connectors.count; k++) {
        const Connector *output = &connectors.items[k];
        if (!output->is_output)
            continue;
        bool is_twin = has_twin(connectors, output);
        bool is_at_once = output->is_dynamic || !place_is_single(&output->place);
        if (is_at_once && is_twin)
            dace_refuse(reader, "the dynamic output '%s' with several edges", output->name);
        if (is_at_once || !count_assignments(code, output->name) ||
            !(is_twin ||
              (is_long && (output->resolution || is_shared(connectors, output, false))))) {
            bind_place(reader, output, &output->place);
            continue;
        }
        held[k] = table_get_text(&scalars, output->name);
        held[k] = held[k] ? held[k] : bind_scalar(reader, output);
        table_put_text(reader->scratch, &scalars, output->name, held[k]);
    }
    dace_run(reader, code);
    for (int k = 0; k < connectors.count; k++)
        if (held[k])
            dace_store(reader, place_element(reader->arena, &connectors.items[k].place, NULL),
                       connectors.items[k].resolution, held[k]);
}
