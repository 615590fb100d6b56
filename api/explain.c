/* The remarks of -O2 and -O3, arranged by source line. */
#include "api/session.h"

#include <stdlib.h>

static const char *file_of(const Remark *remark)
{
    return remark->location.file ? remark->location.file : "";
}

static int compare_places(const Remark *left, const Remark *right)
{
    int files = strcmp(file_of(left), file_of(right));
    return files ? files : left->location.line - right->location.line;
}

/* The remarks lie in one array, so their addresses give the order in which they were made. */
static int compare_remarks(const void *left, const void *right)
{
    const Remark *first = *(const Remark *const *)left, *second = *(const Remark *const *)right;
    int places = compare_places(first, second);
    return places ? places : (int)(first - second);
}

void weir_want_explanations(WeirSession *session)
{
    session->explains = true;
    session->explanation.arena = session->arena;
}

const char *weir_explanation(WeirSession *session)
{
    const char *text = text_string(&session->explanation);
    session->explanation = (Text){.arena = session->arena};
    return text;
}

void session_explain(WeirSession *session, const Optimizer *optimizer)
{
    if (!session->explains)
        return;
    Arena *arena = session->arena;
    Text *out = &session->explanation;
    text_format(out, "%s, for the target %s\n", optimizer->graph->name,
                target_text(arena, &optimizer->target));
    int count = optimizer->remarks.count;
    if (count == 0) {
        text_append(out, "  nothing to explain: only -O2 and -O3 choose steps for loop nests\n");
        return;
    }
    const Remark **sorted = arena_array(arena, const Remark *, count);
    for (int k = 0; k < count; k++)
        sorted[k] = &optimizer->remarks.items[k];
    qsort((void *)sorted, (size_t)count, sizeof *sorted, compare_remarks);
    Table said = {0};
    for (int k = 0; k < count; k++) {
        const char *where = location_brief(arena, sorted[k]->location);
        const char *line = arena_format(arena, "%s: %s\n", where ? where : optimizer->graph->name,
                                        sorted[k]->text);
        if (!table_get_text(&said, line))
            text_append(out, line);
        table_put_text(arena, &said, line, line);
    }
}
