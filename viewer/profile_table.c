/* The table of `weir run --profile`. */
#include "viewer/profile_table.h"

#include <math.h>

enum { COLUMN_COUNT = 9, TEXT_COLUMNS = 2 };

#define GIGA 1e9
#define NOTABLE_SHARE 0.02

typedef struct {
    const char *cells[COLUMN_COUNT];
} Line;

typedef struct {
    Arena *arena;
    const Profile *profile;
    VECTOR(Line) lines;
    bool has_doubt;
} Sheet;

static bool is_unknown(Figure figure)
{
    return figure.certainty == CERTAINTY_AT_LEAST && figure.value == 0;
}

/* At least three digits, and no exponent. */
static const char *number_text(Arena *arena, double number)
{
    int decimals = number == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : number >= 1 ? 2 : 3;
    return arena_format(arena, "%.*f", decimals, number);
}

const char *profile_figure_text(Arena *arena, Figure figure, const char *unit)
{
    static const char *const doubts[] = {"", "at most ", "at least ", "about "};
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    if (is_unknown(figure))
        return "unknown";
    int scale = 0;
    for (; figure.value >= 999.5 && scale + 1 < COUNT_OF(prefixes); scale++)
        figure.value /= 1000;
    return arena_format(arena, "%s%s%s%s%s", doubts[figure.certainty],
                        scale ? number_text(arena, figure.value)
                              : arena_format(arena, "%.0f", figure.value),
                        scale || *unit ? " " : "", prefixes[scale], unit);
}

/* Of a sum, or of a product. */
static Certainty joint(Certainty left, Certainty right)
{
    if (left == CERTAINTY_EXACT || left == right)
        return right;
    return right == CERTAINTY_EXACT ? left : CERTAINTY_ESTIMATE;
}

static const char *ratio_text(Sheet *sheet, Figure above, Figure below)
{
    static const char *const signs[] = {"", "<", ">", "~"};
    static const Certainty inverses[] = {CERTAINTY_EXACT, CERTAINTY_AT_LEAST, CERTAINTY_AT_MOST,
                                         CERTAINTY_ESTIMATE};
    Certainty certainty = joint(above.certainty, inverses[below.certainty]);
    sheet->has_doubt |= certainty != CERTAINTY_EXACT;
    if (is_unknown(above) || is_unknown(below))
        return "?";
    if (below.value == 0)
        return "-";
    return arena_format(sheet->arena, "%s%s", signs[certainty],
                        number_text(sheet->arena, above.value / below.value));
}

static const char *time_text(Arena *arena, double seconds)
{
    if (seconds >= 1)
        return arena_format(arena, "%.3f  s", seconds);
    return seconds >= 1e-3 ? arena_format(arena, "%.3f ms", seconds * 1e3)
                           : arena_format(arena, "%.3f us", seconds * 1e6);
}

/* A kernel of integers alone has a column of those. */
static bool is_integral(const Profile *profile)
{
    return profile->counts.flops.value == 0 && !is_unknown(profile->counts.flops) &&
           (profile->counts.integer_operations.value > 0 ||
            is_unknown(profile->counts.integer_operations));
}

static Line line_of(Sheet *sheet, const char *label, double seconds)
{
    double share = sheet->profile->seconds > 0 ? 100 * seconds / sheet->profile->seconds : 0;
    return (Line){{label, NULL, NULL, time_text(sheet->arena, seconds),
                   arena_format(sheet->arena, "%.1f%%", share)}};
}

static void add_row(Sheet *sheet, const ProfileRow *row)
{
    Arena *arena = sheet->arena;
    const Counts *counts = &row->counts;
    Figure operations = is_integral(sheet->profile) ? counts->integer_operations : counts->flops;
    Figure accessed = {counts->loaded.value + counts->stored.value,
                       joint(counts->loaded.certainty, counts->stored.certainty)};
    Figure nanoseconds = {row->seconds * GIGA, CERTAINTY_EXACT};
    Line line =
        line_of(sheet, arena_format(arena, "%*s%s", 2 * row->depth, "", row->label), row->seconds);
    line.cells[1] = location_brief(arena, row->location);
    line.cells[2] = row->calls ? arena_format(arena, "%lld", (long long)row->calls) : NULL;
    line.cells[5] = ratio_text(sheet, operations, nanoseconds);
    line.cells[6] = ratio_text(sheet, counts->distinct, nanoseconds);
    line.cells[7] = ratio_text(sheet, operations, counts->distinct);
    line.cells[8] = ratio_text(sheet, accessed, nanoseconds);
    vector_push(arena, &sheet->lines, line);
}

static void print_lines(const Sheet *sheet, Text *out)
{
    int widths[COLUMN_COUNT] = {0};
    for_each (line, sheet->lines)
        for (int c = 0; c < COLUMN_COUNT; c++)
            if (line->cells[c] && (int)strlen(line->cells[c]) > widths[c])
                widths[c] = (int)strlen(line->cells[c]);
    for_each (line, sheet->lines) {
        int count = COLUMN_COUNT;
        while (!line->cells[count - 1])
            count--;
        for (int c = 0; c < count; c++)
            text_format(out, "%s%*s", c ? "  " : "", c < TEXT_COLUMNS ? -widths[c] : widths[c],
                        line->cells[c] ? line->cells[c] : "");
        text_append(out, "\n");
    }
}

void profile_write_table(const Profile *profile, Text *out)
{
    Arena *arena = out->arena;
    const Roof *roof = &profile->roof;
    Sheet sheet = {.arena = arena, .profile = profile};
    bool counts_integers = is_integral(profile);
    vector_push(
        arena, &sheet.lines,
        (Line){{"label", "source", "calls", "time", "share", counts_integers ? "Gop/s" : "GFLOP/s",
                "GB/s", counts_integers ? "op/B" : "flop/B", "accessed GB/s"}});
    double rest = profile->seconds;
    for_each (row, profile->rows) {
        add_row(&sheet, row);
        rest -= row->depth == 0 ? row->seconds : 0;
    }
    if (rest >= NOTABLE_SHARE * profile->seconds)
        vector_push(arena, &sheet.lines, line_of(&sheet, "(outside loops)", rest));
    add_row(&sheet,
            &(ProfileRow){"(whole call)", .seconds = profile->seconds, .counts = profile->counts});
    vector_push(
        arena, &sheet.lines,
        (Line){{"(machine)",
                arena_format(arena, "%s, %d thread%s",
                             profile->peak == roof->flops_f64 ? "f64" : "f32", roof->threads,
                             roof->threads == 1 ? "" : "s"),
                [5] = counts_integers ? NULL : number_text(arena, profile->peak / GIGA),
                number_text(arena, roof->bandwidth / GIGA),
                counts_integers ? NULL : number_text(arena, profile->peak / roof->bandwidth)}});
    print_lines(&sheet, out);
    text_append(out, "\nGB/s counts each element that a call of the row reads or writes once; "
                     "accessed, every time.\n");
    if (sheet.has_doubt)
        text_append(out,
                    "Where a count is not exact: < at most, > at least, ~ about, ? unknown.\n");
    if (profile->timer_seconds > NOTABLE_SHARE * profile->seconds)
        text_format(out, "The call is so short that its timers took about %.0f%% of it.\n",
                    fmin(100, 100 * profile->timer_seconds / profile->seconds));
}
