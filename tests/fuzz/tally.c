/* The counts of a run, and a file in which those of several runs add up. Each line of it is a name
   and two numbers. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static Count *count_named(Tally *tally, const char *name)
{
    for (int kind = 0; kind < transform_count(); kind++)
        if (strcmp(transform_at(kind)->name, name) == 0)
            return &tally->steps[kind];
    return strcmp(name, "programs") == 0    ? &tally->programs
           : strcmp(name, "compiled") == 0  ? &tally->compiled
           : strcmp(name, "optimized") == 0 ? &tally->optimized
                                            : NULL;
}

void tally_add_file(Tally *tally, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    for (char line[200]; fgets(line, sizeof line, file);) {
        char *rest = line;
        Count *count = count_named(tally, strsep(&rest, " "));
        if (count && rest) {
            count->yes += strtol(rest, &rest, 10);
            count->no += strtol(rest, NULL, 10);
        }
    }
    fclose(file);
}

/* The lines fit one buffer, and so one write: runs that end at once do not mix theirs. */
bool tally_append(const Tally *tally, const char *path)
{
    char buffer[64 * (STEP_KIND_LIMIT + 3)];
    FILE *file = fopen(path, "a");
    if (!file)
        return false;
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    fprintf(file, "programs %ld %ld\ncompiled %ld %ld\noptimized %ld %ld\n", tally->programs.yes,
            tally->programs.no, tally->compiled.yes, tally->compiled.no, tally->optimized.yes,
            tally->optimized.no);
    for (int kind = 0; kind < transform_count(); kind++)
        fprintf(file, "%s %ld %ld\n", transform_at(kind)->name, tally->steps[kind].yes,
                tally->steps[kind].no);
    return fclose(file) == 0;
}

bool tally_is_short(const Tally *tally, int kind, long least)
{
    return tally->steps[kind].yes < least && !transform_at(kind)->adds_call;
}

bool tally_report(const Tally *tally, long least)
{
    bool is_enough = true;
    printf("%-20s %8s %8s\n", "step", "applied", "refused");
    for (int kind = 0; kind < transform_count(); kind++) {
        bool is_short = tally_is_short(tally, kind, least);
        printf("%-20s %8ld %8ld%s\n", transform_at(kind)->name, tally->steps[kind].yes,
               tally->steps[kind].no, is_short ? "  too seldom" : "");
        is_enough &= !is_short;
    }
    printf("fuzz: %ld passed (%ld compiled, %ld by -O2 or -O3), %ld failed\n", tally->programs.yes,
           tally->compiled.yes, tally->optimized.yes, tally->programs.no);
    return is_enough && tally->programs.no == 0;
}
