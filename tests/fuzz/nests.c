/* Random kernels made of loop nests.

   Every iterator stays within 0:n + m + 3, and every extent is 2 * (n + m) + 12, which leaves room
   for the subscripts below. Values stay positive, so that sums do not cancel. */
#include "tests/fuzz/fuzz.h"

enum { DEPTH_LIMIT = 3 };

typedef struct {
    Arena *arena;
    Random *random;
    Text text;
    bool is_real, is_smooth;
    int depth, temporaries;
} Writer;

static const char *const iterators[DEPTH_LIMIT + 1] = {"i", "j", "k", "l"};

static bool chance(Writer *writer, int percent)
{
    return random_between(writer->random, 0, 99) < percent;
}

#define PICK(writer, ...) \
    pick(writer, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static const char *pick(Writer *writer, const char *const *choices, int count)
{
    return choices[random_between(writer->random, 0, count - 1)];
}

/* Mostly the iterator that suits the dimension, `back` places from the innermost. */
static const char *subscript(Writer *writer, int back)
{
    if (writer->depth == 0 || chance(writer, 4))
        return PICK(writer, "0", "2", "n", "m + 1");
    const char *any = pick(writer, iterators, writer->depth);
    const char *own =
        back < writer->depth && chance(writer, 75) ? iterators[writer->depth - 1 - back] : any;
    if (chance(writer, 55))
        return arena_format(writer->arena, "%s + 2", own);
    if (chance(writer, 10)) { /* a clamp, or nearly one */
        const char *edge = PICK(writer, "2", "n");
        return arena_format(writer->arena, "%s%s if %s %s %s else %s", edge,
                            PICK(writer, "", "", "", " + 2"), own,
                            PICK(writer, "<", "<=", ">", ">="), edge, own);
    }
    if (chance(writer, 80))
        return arena_format(writer->arena, "%s + %d", own, random_between(writer->random, 0, 4));
    switch (random_between(writer->random, 0, 4)) {
    case 0:
        return arena_format(writer->arena, "2 * %s + %d", own,
                            random_between(writer->random, 0, 1));
    case 1:
        return arena_format(writer->arena, "%s + %s", own, any);
    case 2:
        return arena_format(writer->arena, "n + m + 3 - %s", own);
    case 3:
        return arena_format(writer->arena, "%s %s", own, PICK(writer, "% 2", "// 2"));
    default:
        return arena_format(writer->arena, "p[%s] %% 5", own);
    }
}

static const char *place(Writer *writer)
{
    if (chance(writer, 12))
        return PICK(writer, "s", "t");
    if (chance(writer, writer->depth < 2 ? 75 : 25))
        return arena_format(writer->arena, "%s[%s]", PICK(writer, "x", "y", "z", "u", "v"),
                            subscript(writer, chance(writer, 40)));
    const char *array = PICK(writer, "A", "B", "C", "T"), *row = subscript(writer, 1);
    return arena_format(writer->arena, "%s[%s, %s]", array, row, subscript(writer, 0));
}

static const char *value(Writer *writer, int depth)
{
    if (depth == 0 || chance(writer, 20))
        return chance(writer, 15) ? "a" : place(writer);
    const char *left = value(writer, depth - 1),
               *right = chance(writer, 10) ? left : value(writer, depth - 1);
    switch (random_between(writer->random, 0, 6)) {
    case 0:
        return arena_format(writer->arena, "%s(%s, %s)", PICK(writer, "min", "max"), left, right);
    case 1:
        return arena_format(writer->arena, "(a * %s + a * %s)", left, right);
    case 2:
        return arena_format(writer->arena, "%s %s (a * a + 1)", left, writer->is_real ? "/" : "*");
    default:
        return arena_format(writer->arena, "(%s + %s) * %s", left, right,
                            writer->is_real ? "0.375" : "3");
    }
}

static const char *range(Writer *writer)
{
    if (chance(writer, 60))
        return writer->depth % 2 ? "0:m" : "0:n";
    /* Defined only while the loop around it has iterations. */
    if (writer->depth && chance(writer, 6))
        return "0:m // n";
    if (writer->depth && chance(writer, 45)) {
        const char *outer = pick(writer, iterators, writer->depth);
        return chance(writer, 50)
                   ? arena_format(writer->arena, "0:%s%s", outer, PICK(writer, "", " + 1"))
                   : arena_format(writer->arena, "%s%s:n", outer, PICK(writer, "", " + 1"));
    }
    return PICK(writer, "1:n", "0:n + 2", "2:m + 1", "n - 1:-1:-1", "m:0:-1", "0:n:2", "n + m:0:-3",
                "0:3", "0:n:m", "0:p[0] % 3");
}

static void line(Writer *writer, const char *text)
{
    text_format(&writer->text, "%*s%s\n", 2 * writer->depth + 2, "", text);
}

static void open_loop(Writer *writer, const char *over)
{
    line(writer, arena_format(writer->arena, "for %s in %s {", iterators[writer->depth], over));
    writer->depth++;
}

static void close_loop(Writer *writer)
{
    writer->depth--;
    line(writer, "}");
}

static void assignment(Writer *writer)
{
    Arena *arena = writer->arena;
    const char *target = place(writer),
               *source = value(writer, random_between(writer->random, 0, 2));
    const char *text = chance(writer, 10)
                           ? arena_format(arena, "%s = %s + %s", target, target, source)
                           : arena_format(arena, "%s %s %s", target,
                                          PICK(writer, "=", "=", "=", "+=", "max="), source);
    if (writer->depth && chance(writer, 10))
        text = arena_format(arena, "if %s %s { %s }", pick(writer, iterators, writer->depth),
                            PICK(writer, "> 1", "== 0", "< n - 1", ">= m", ">= p[1]"), text);
    else if (chance(writer, 12))
        text = arena_format(arena, "if %s { %s }", PICK(writer, "n > 2", "p[1] % 2 == 0"), text);
    else if (!writer->is_smooth && chance(writer, 6))
        text = arena_format(arena, "if %s < %s { %s = %s }", source, target, target, source);
    line(writer, text);
    if (chance(writer, 3))
        line(writer, "p[0] += 1");
}

/* A sum in a scalar, stored once it is complete. */
static void inner_product(Writer *writer)
{
    Arena *arena = writer->arena;
    const char *target = place(writer);
    line(writer, arena_format(arena, "s = %s", chance(writer, 50) ? "0" : target));
    open_loop(writer, range(writer));
    const char *left = place(writer);
    line(writer,
         arena_format(arena, "s += %s",
                      writer->is_real ? arena_format(arena, "min(%s, 1) * %s", left, place(writer))
                                      : arena_format(arena, "%s * %s", left, place(writer))));
    close_loop(writer);
    line(writer, arena_format(arena, "%s = s", target));
}

static void nest(Writer *writer, const char *over)
{
    open_loop(writer, over);
    for (int count = chance(writer, 55) ? 1 : random_between(writer->random, 2, 3); count > 0;
         count--)
        if (writer->depth < DEPTH_LIMIT && chance(writer, writer->depth == 1 ? 60 : 25))
            nest(writer, range(writer));
        else if (writer->depth < DEPTH_LIMIT && chance(writer, 12))
            inner_product(writer);
        else
            assignment(writer);
    close_loop(writer);
}

/* Array statements, each of which reads a stencil of the one before. */
static void stages(Writer *writer)
{
    bool is_plane = chance(writer, 40);
    const char *source = is_plane ? "A" : "x", *rest = is_plane ? ", j" : "";
    for (int count = random_between(writer->random, 1, 3); count >= 0; count--) {
        const char *target = count      ? arena_format(writer->arena, "w%d", ++writer->temporaries)
                             : is_plane ? PICK(writer, "A", "B")
                                        : PICK(writer, "x", "y");
        int near = random_between(writer->random, 0, 1), far = near + chance(writer, 50);
        line(writer, arena_format(writer->arena, "%s%s[i%s] = %s[i + %d%s] + a * %s[i + %d%s]",
                                  count ? "var " : "", target, rest, source, near, rest, source,
                                  far, rest));
        source = target;
    }
}

/* A temporary that each iteration writes one row of, and reads the last few. */
static void sliding_window(Writer *writer)
{
    int number = ++writer->temporaries, lag = random_between(writer->random, 1, 2);
    line(writer, arena_format(writer->arena, "var w%d: %s[n + 2]", number,
                              writer->is_real ? "f64" : "u32"));
    open_loop(writer, "0:n + 2");
    line(writer, arena_format(writer->arena, "w%d[i] = %s", number, value(writer, 1)));
    line(writer, arena_format(writer->arena, "if i >= %d { y[i] = w%d[i] + w%d[i - %d] }", lag,
                              number, number, lag));
    close_loop(writer);
}

/* Array statements in a time loop, and perhaps a boundary. */
static void time_loop(Writer *writer)
{
    open_loop(writer, PICK(writer, "0:m", "m:0:-1"));
    bool is_plane = chance(writer, 40);
    for (int count = random_between(writer->random, 1, 3); count > 0; count--) {
        const char *target = is_plane ? PICK(writer, "A", "B") : PICK(writer, "x", "y");
        const char *source = is_plane ? PICK(writer, "A", "B", "C") : PICK(writer, "x", "y", "z");
        const char *row = chance(writer, 15) ? PICK(writer, "0", "n") : "k";
        const char *places[3];
        for (int k = 0; k < COUNT_OF(places); k++)
            places[k] = arena_format(writer->arena, "[%s + %d%s]", row,
                                     random_between(writer->random, 0, 2),
                                     is_plane ? PICK(writer, ", l", ", l + 1") : "");
        line(writer,
             arena_format(writer->arena, "%s%s = (%s%s + %s%s) * %s", target, places[0], source,
                          places[1], source, places[2], writer->is_real ? "0.375" : "3"));
    }
    close_loop(writer);
}

/* Temporaries of one shape, each dead once the next is made. */
static void relay(Writer *writer)
{
    const char *source = "x";
    for (int count = random_between(writer->random, 3, 4); count > 0; count--) {
        const char *target = arena_format(writer->arena, "w%d", ++writer->temporaries);
        line(writer, arena_format(writer->arena, "var %s = a * %s + a * %s", target, source,
                                  chance(writer, 80) ? "y" : "x"));
        source = target;
    }
    line(writer, arena_format(writer->arena, "z = %s", source));
}

/* Each element of a matrix is an inner product, which may read that matrix too. */
static void product(Writer *writer)
{
    const char *target = PICK(writer, "C[i, j]", "C[i, j]", "C[j, i]", "A[i, j]");
    open_loop(writer, range(writer));
    open_loop(writer, range(writer));
    line(writer, arena_format(writer->arena, "t = %s", chance(writer, 50) ? "0" : target));
    open_loop(writer, range(writer));
    line(writer,
         arena_format(writer->arena, "t += %s * %s", PICK(writer, "A[i, k]", "A[k, i]", "x[k]"),
                      PICK(writer, "B[k, j]", "B[j, k]")));
    close_loop(writer);
    line(writer, arena_format(writer->arena, "%s = t", target));
    close_loop(writer);
    close_loop(writer);
}

/* A relative of a factorization or a dynamic program, or a near miss. */
static void recurrence(Writer *writer)
{
    open_loop(writer, PICK(writer, "0:n", "0:n", "n - 1:-1:-1"));
    for (int half = random_between(writer->random, 1, 2); half > 0; half--) {
        open_loop(writer, PICK(writer, "0:i", "i:n", "i + 1:n", "0:m", "0:i + 1"));
        if (chance(writer, 30))
            line(writer, PICK(writer, "A[i, j] = B[i, j]", "A[i, j] max= A[i + 1, j]"));
        open_loop(writer, PICK(writer, "0:min(i, j)", "0:j", "0:i", "i + 1:j", "i:j"));
        line(writer, arena_format(writer->arena, "A[i, j] %s %s + %s", PICK(writer, "+=", "max="),
                                  PICK(writer, "A[i, k]", "B[i, k]"),
                                  PICK(writer, "A[k, j]", "A[k, j]", "A[j, k]", "A[k + 1, j]")));
        close_loop(writer);
        if (chance(writer, 50))
            line(writer,
                 PICK(writer, "A[i, j] -= A[j, j]", "B[i, j] = A[i, j]", "x[i] += A[i, j]"));
        close_loop(writer);
    }
    if (chance(writer, 30))
        line(writer, PICK(writer, "A[i, i] += 1", "y[i] = A[i, i]"));
    close_loop(writer);
}

/* Each step changes every row by the row of a pivot. */
static void pivots(Writer *writer)
{
    for (int depth = 0; depth < 3; depth++)
        open_loop(writer, PICK(writer, "0:n", "0:n", "1:m"));
    line(writer,
         arena_format(writer->arena, "A[j, k] %s A[j, i] + %s", PICK(writer, "min=", "="),
                      PICK(writer, "A[i, k]", "A[i, k]", "A[i, i]", "A[i, k + 1]", "A[k, i]")));
    for (int depth = 0; depth < 3; depth++)
        close_loop(writer);
}

static void counting_while(Writer *writer)
{
    int number = ++writer->temporaries;
    line(writer, arena_format(writer->arena, "var c%d: i64 = 0", number));
    line(writer, arena_format(writer->arena, "while c%d < n { z[c%d] += %s; c%d += %s }", number,
                              number, place(writer), number, PICK(writer, "1", "2")));
}

Nests nests_generate(Arena *arena, Random *random)
{
    Writer writer = {.arena = arena, .random = random, .text = {.arena = arena}};
    writer.is_real = chance(&writer, 60);
    writer.is_smooth = chance(&writer, 50);
    const char *type = writer.is_real ? "f64" : "u32", *extent = "2 * (n + m) + 12";
    const char *row = arena_format(arena, "%s[%s]", type, extent),
               *plane = arena_format(arena, "%s[%s, %s]", type, extent, extent);
    text_format(
        &writer.text,
        "kernel nests(n: size, m: size, a: %s, p: i32[%s],\n    x: %s, y: %s, z: %s,\n    A: %s,\n    B: %s,\n    C: %s) {\n",
        type, extent, row, row, row, plane, plane, plane);
    text_format(&writer.text, "  var s: %s\n  var t: %s\n  var u: %s\n  var v: %s\n  var T: %s\n",
                type, type, row, row, plane);
    const char *over = range(&writer);
    for (int count = random_between(random, 1, 3); count > 0; count--) {
        int kind = random_between(random, -5, 26);
        if (kind < -3)
            recurrence(&writer);
        else if (kind < 0)
            pivots(&writer);
        else if (kind < 4)
            stages(&writer);
        else if (kind < 7)
            sliding_window(&writer);
        else if (kind < 9)
            counting_while(&writer);
        else if (kind < 11)
            relay(&writer);
        else if (kind < 13)
            product(&writer);
        else if (kind < 15)
            time_loop(&writer);
        else
            nest(&writer, chance(&writer, 70) ? over : range(&writer));
    }
    if (chance(&writer, 40))
        line(&writer, "z[0] += s + t + u[2] + T[2, 2]");
    text_append(&writer.text, "}\n");
    return (Nests){text_string(&writer.text), writer.is_smooth};
}
