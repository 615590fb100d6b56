/* OpenMP's directives and functions. */
#include "codegen/openmp.h"

/* Dynamic sharing hands each thread about this many pieces. */
#define PIECES_PER_THREAD 32

static const char *runtime_call(Speller *speller, const char *name, const char *function, int alone)
{
    support_define(&speller->support, name,
                   arena_format(speller->arena,
                                "#ifdef _OPENMP\n"
                                "int %s(void);\n"
                                "#define %s() %s()\n"
                                "#else\n"
                                "#define %s() %d\n"
                                "#endif\n",
                                function, name, function, name, alone));
    return arena_format(speller->arena, "%s()", name);
}

const char *openmp_thread_count(Speller *speller)
{
    return runtime_call(speller, "weir_threads", "omp_get_max_threads", 1);
}

const char *openmp_thread_number(Speller *speller)
{
    return runtime_call(speller, "weir_thread", "omp_get_thread_num", 0);
}

/* Compilers disagree on where OpenMP's own min and max start for floats, and on bools; and clang's
   own complex reductions need libatomic. */
static const char *reduction_name(Speller *speller, Operator op, Type type)
{
    static const char *const words[OP_COUNT] = {
        [OP_ADD] = "add",     [OP_MULTIPLY] = "multiply", [OP_MIN] = "min",     [OP_MAX] = "max",
        [OP_BIT_AND] = "and", [OP_BIT_OR] = "or",         [OP_BIT_XOR] = "xor",
    };
    Arena *arena = speller->arena;
    if (type_is(type, spell_is_compound(op, type) ? CLASS_INTEGER | CLASS_REAL : CLASS_SIGNED))
        return operator_info(op)->name;
    const char *name = arena_format(arena, "weir_reduce_%s_%s", words[op], type_name(type));
    const char *combine = spell_update(speller, op, type, (Code){"omp_out", LEVEL_ATOM},
                                       (Code){"omp_in", LEVEL_ATOM});
    Code identity = spell_literal(speller, type, operator_identity(op, type));
    return support_define(&speller->support, name,
                          arena_format(arena,
                                       "#pragma omp declare reduction(%s : %s : \\\n"
                                       "    %s) initializer(omp_priv = %s)\n",
                                       name, support_type(type), combine, identity.text));
}

static void add_loop_clauses(Speller *speller, const Statement *loop, bool in_lanes, Text *line)
{
    speller->support.quiet |= QUIET_OPENMP | (in_lanes ? QUIET_LANES : 0);
    if (in_lanes && loop->vector_width > 0)
        text_format(line, " simdlen(%d)", loop->vector_width);
    for_each (reduction, loop->reductions)
        text_format(line, " reduction(%s : %s)",
                    reduction_name(speller, reduction->op, reduction->scalar->type),
                    spell_use(speller, reduction->scalar, true));
}

static void add_sharing(Speller *speller, const Statement *parallel, bool in_lanes, Text *line)
{
    const Statement *loop = parallel->body.items[0];
    const Schedule *schedule = &parallel->team->schedule;
    bool is_dynamic = schedule->sharing == SHARING_DYNAMIC;
    text_append(line, in_lanes ? " for simd" : " for");
    if (schedule->collapse > 1)
        text_format(line, " collapse(%d)", schedule->collapse);
    text_format(line, " schedule(%s", is_dynamic ? "dynamic" : "static");
    if (schedule->chunk > 0) {
        text_format(line, ", %d", schedule->chunk);
    } else if (is_dynamic && schedule->collapse == 1) {
        Arena *arena = speller->arena;
        const Index *count = range_count(arena, &loop->range);
        if (!index_as_symbol(count) || !spell_is_nonnegative(speller, count))
            speller->support.quiet |= QUIET_CLAUSES;
        if (!spell_is_nonnegative(speller, count))
            count = index_max(arena, count, index_constant(arena, 0));
        text_format(line, ", 1 + %s / (%d * %s)",
                    spell_at(speller, spell_index(speller, count), LEVEL_PRODUCT),
                    PIECES_PER_THREAD, openmp_thread_count(speller));
    }
    text_append(line, ")");
    add_loop_clauses(speller, loop, in_lanes, line);
}

static const char *team_size(Speller *speller, const char *threads)
{
    return threads ? arena_format(speller->arena, " num_threads(%s)", threads) : "";
}

const char *openmp_parallel_loop(Speller *speller, const Statement *parallel, const char *threads,
                                 bool in_lanes)
{
    Text line = {.arena = speller->arena};
    text_append(&line, "#pragma omp parallel");
    add_sharing(speller, parallel, in_lanes, &line);
    text_append(&line, team_size(speller, threads));
    return text_string(&line);
}

const char *openmp_region(Speller *speller, const char *threads)
{
    speller->support.quiet |= QUIET_OPENMP;
    return arena_format(speller->arena, "#pragma omp parallel%s", team_size(speller, threads));
}

const char *openmp_shared_loop(Speller *speller, const Statement *parallel, bool in_lanes)
{
    Text line = {.arena = speller->arena};
    text_append(&line, "#pragma omp");
    add_sharing(speller, parallel, in_lanes, &line);
    text_append(&line, parallel->team->is_awaited ? "" : " nowait");
    return text_string(&line);
}

const char *openmp_by_value(Arena *arena, StringList names)
{
    Text clause = {.arena = arena};
    for_each (name, names)
        text_format(&clause, "%s%s", name == names.items ? " firstprivate(" : ", ", *name);
    text_append(&clause, names.count ? ")" : "");
    return text_string(&clause);
}

const char *openmp_barrier(void)
{
    return "#pragma omp barrier";
}

const char *openmp_lanes(Speller *speller, const Statement *loop)
{
    Text line = {.arena = speller->arena};
    text_append(&line, "#pragma omp simd");
    add_loop_clauses(speller, loop, true, &line);
    return text_string(&line);
}

const char *openmp_protected_update(Operator op, Type type)
{
    bool has_instruction = spell_is_compound(op, type) && type_is(type, CLASS_INTEGER | CLASS_REAL);
    return has_instruction ? "#pragma omp atomic" : openmp_exclusive();
}

const char *openmp_exclusive(void)
{
    return "#pragma omp critical(weir_update)";
}
