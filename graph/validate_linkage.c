/* The rules for a linkage. */
#include "graph/linkage.h"
#include "graph/validator.h"

static bool check_bound(Validator *validator, const Index *index)
{
    return !index || (validate_index(validator, index) &&
                      (!index->has_value ||
                       validator_fail(validator, "a bound in its linkage depends on data")));
}

static bool check_condition(Validator *validator, const Expr *condition)
{
    return !condition ||
           (validate_typed(validator, condition, TYPE_BOOL, "a condition in its linkage") &&
            (!expr_reads_data(condition) ||
             validator_fail(validator, "a condition in its linkage depends on data")));
}

static bool type_fits(const Link *link, const Variable *parameter)
{
    Type values = c_type_values(link->type);
    if (values == TYPE_VOID)
        return link->type == C_VOID && link->form == FORM_POINTER;
    if (parameter->kind == VARIABLE_SYMBOL)
        return type_holds(parameter->type, values) ||
               (values == TYPE_U64 && parameter->type == TYPE_I64 && parameter->is_size);
    return values == parameter->type;
}

static bool form_fits(const Link *link, const Variable *parameter)
{
    bool by_reference = parameter->kind == VARIABLE_ARGUMENT;
    if (link->form == FORM_SCALAR)
        return parameter->rank == 0 && link->row_extents.count == 0 && !link->origin &&
               (link->role == LINK_GLOBAL || by_reference == (link->role == LINK_RESULT));
    if (link->form == FORM_ROW_TABLE && (parameter->rank != 2 || link->origin))
        return false;
    return by_reference && link->role != LINK_RESULT &&
           (link->form != FORM_ARRAY || link->role == LINK_GLOBAL);
}

static bool check_scan(Validator *validator, const Scan *scan)
{
    const Graph *graph = validator->graph;
    const Variable *array = graph->parameters.items[scan->parameter];
    if (array->kind != VARIABLE_ARGUMENT || !type_is(array->type, CLASS_INTEGER) ||
        graph->linkage->links.items[scan->parameter].form == FORM_ROW_TABLE)
        return validator_fail(validator, "'%s' is scanned, but is not an array of integers",
                              array->name);
    if (!scan->from != !scan->below)
        return validator_fail(validator, "the scan of '%s' has only one limit", array->name);
    return check_bound(validator, scan->begin) && check_bound(validator, scan->end) &&
           check_bound(validator, scan->from) && check_bound(validator, scan->below) &&
           check_condition(validator, scan->condition) &&
           validate_declaration(validator, scan->least, VARIABLE_SYMBOL) &&
           validate_declaration(validator, scan->greatest, VARIABLE_SYMBOL);
}

/* Compilers also take `$` and letters beyond ASCII. */
static bool is_c_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        char alone[] = {'_', *c, '\0'};
        if (*c != '$' && (unsigned char)*c < 128 && !is_identifier(alone))
            return false;
    }
    return *name && (*name < '0' || *name > '9');
}

static bool check_link(Validator *validator, const Link *link, const Variable *parameter)
{
    if (link->role != LINK_RESULT && !is_c_name(link->name))
        return validator_fail(validator, "'%s' is not a name in C", link->name);
    if (!type_fits(link, parameter) || !form_fits(link, parameter) || !link->begin != !link->end)
        return validator_fail(validator, "the link of '%s' does not fit that parameter",
                              parameter->name);
    if (link->role == LINK_PRESENCE) {
        const Linkage *linkage = validator->graph->linkage;
        int at = linkage_parameter(linkage, link->name);
        if (at < 0 || linkage->links.items + at > link || parameter->kind != VARIABLE_SYMBOL)
            return validator_fail(validator, "'%s' tests no earlier parameter", parameter->name);
    }
    for_each (extent, link->row_extents)
        if (!check_bound(validator, *extent))
            return false;
    return check_bound(validator, link->origin);
}

static bool check_general(Validator *validator, const Graph *general)
{
    const Linkage *own = validator->graph->linkage, *other = general->linkage;
    bool is_same = other && !other->general && other->links.count == own->links.count;
    for (int k = 0; is_same && k < own->links.count; k++) {
        const Link *left = &own->links.items[k], *right = &other->links.items[k];
        is_same = left->role == right->role && left->form == right->form &&
                  left->type == right->type && left->is_const == right->is_const;
    }
    if (!is_same)
        return validator_fail(validator, "its general graph is not the same function in C");
    return graph_validate(general, validator->diagnostics);
}

bool validate_linkage(Validator *validator)
{
    const Graph *graph = validator->graph;
    const Linkage *linkage = graph->linkage;
    if (linkage->links.count != graph->parameters.count)
        return validator_fail(validator, "its linkage needs one link for each parameter");
    int results = 0;
    for (int k = 0; k < linkage->links.count; k++) {
        results += linkage->links.items[k].role == LINK_RESULT;
        if (!check_link(validator, &linkage->links.items[k], graph->parameters.items[k]))
            return false;
    }
    if (results > 1)
        return validator_fail(validator, "a C function has at most one result");
    for_each (requirement, linkage->requirements)
        if (!check_condition(validator, *requirement))
            return false;
    for_each (scan, linkage->scans)
        if (!check_scan(validator, scan))
            return false;
    for_each (link, linkage->links)
        if (!check_bound(validator, link->begin) || !check_bound(validator, link->end))
            return false;
    for_each (scan, linkage->scans) {
        validator_hide(validator, scan->least);
        validator_hide(validator, scan->greatest);
    }
    return !linkage->general || check_general(validator, linkage->general);
}
