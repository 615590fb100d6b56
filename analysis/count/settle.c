/* Trimming a course to what its sum depends on. */
#include "analysis/count/course.h"

static void need(Arena *arena, const Expr *expr)
{
    VariableList symbols = {0};
    expr_collect_variables(arena, expr, &symbols);
    for_each (symbol, symbols)
        if ((*symbol)->kind == VARIABLE_SYMBOL)
            ((Level *)*symbol)->is_needed = true;
}

void course_settle(Arena *arena, Course *course)
{
    if (course->is_settled)
        return;
    course->is_settled = true;
    int kept = 0;
    for_each (item, course->legs) {
        Leg *leg = *item;
        course_settle(arena, leg->body);
        course_settle(arena, leg->otherwise);
        if (course_is_blank(leg->body) && course_is_blank(leg->otherwise))
            continue;
        course->legs.items[kept++] = leg;
        need(arena, leg->condition);
        if (leg->kind != LEG_LOOP)
            continue;
        need(arena, expr_from_index(arena, leg->distance));
        need(arena, expr_from_index(arena, leg->step));
        if (leg->level->is_needed)
            need(arena, expr_from_index(arena, leg->begin));
    }
    course->legs.count = kept;
}
