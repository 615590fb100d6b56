/* What every transformation's check shares. */
#include "transforms/transform.h"

int transform_slot_count(const Transform *transform)
{
    int count = 0;
    while (count < TARGET_LIMIT && transform->pattern[count].role)
        count++;
    return count;
}

bool refuse(Step *step, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    step->refusal = arena_format_list(step->scratch, format, arguments);
    va_end(arguments);
    return false;
}

bool require(Step *step, Answer answer)
{
    return proved(answer) ||
           refuse(step, "%s", answer.reason ? answer.reason : "it could not be proved legal");
}

UpdateRule step_update_rule(const Step *step)
{
    return step->graph->may_reassociate ? UPDATES_COMMUTE : UPDATES_COMMUTE_SAME_BITS;
}

const char *at_line(Arena *arena, Location location)
{
    const char *where = location_brief(arena, location);
    return where ? arena_format(arena, " at %s", where) : "";
}

const char *derived_label(const Step *step, const Node *node, const char *suffix)
{
    return arena_format(step->scratch, "%s.%s", node->label, suffix);
}
