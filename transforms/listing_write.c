/* The matches of `weir match`, as a script and as JSON. */
#include "transforms/listing.h"

void listing_write_script(MatchList matches, Text *out)
{
    const Transform *current = NULL;
    if (matches.count == 0)
        text_append(out, "# nothing applies\n");
    for_each (match, matches) {
        if (match->transform != current)
            text_format(out, "%s# %s: %s\n", current ? "\n" : "", match->transform->name,
                        match->transform->summary);
        current = match->transform;
        text_format(out, "%s%s\n", match->reason ? "# cannot " : "", match->line);
        for (const char *rest = match->reason; rest && *rest;) {
            size_t length = strcspn(rest, "\r\n");
            text_format(out, "#   %.*s\n", (int)length, rest);
            rest += length + strspn(rest + length, "\r\n");
        }
    }
}

static void write_json_string(Text *out, const char *text)
{
    text_append_json(out, text, strlen(text));
}

static void write_json_list(MatchList matches, bool wants_refusals, Text *out)
{
    const char *separator = "";
    for_each (match, matches) {
        if ((match->reason != NULL) != wants_refusals)
            continue;
        text_format(out, "%s\n  {\"step\": \"%s\", \"targets\": [", separator,
                    match->transform->name);
        for (int k = 0; k < TARGET_LIMIT && match->targets[k]; k++) {
            text_append(out, k > 0 ? ", " : "");
            write_json_string(out, match->targets[k]);
        }
        text_append(out, "], \"line\": ");
        write_json_string(out, match->line);
        if (match->reason) {
            text_append(out, ", \"reason\": ");
            write_json_string(out, match->reason);
        }
        text_append(out, "}");
        separator = ",";
    }
}

void listing_write_json(MatchList matches, Text *out)
{
    text_append(out, "{\"matches\": [");
    write_json_list(matches, false, out);
    text_append(out, "\n], \"misses\": [");
    write_json_list(matches, true, out);
    text_append(out, "\n]}\n");
}
