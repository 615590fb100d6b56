/* The search: from the best steps so far, try the likeliest change that has not been tried.

   Candidates are built on all cores, and the builders are paused while one is timed. A candidate
   that beats the best is measured afresh against the baseline before it takes its place. So the
   best is always confirmed, and the search can end at any moment. */
#include "runtime/tuner.h"

#include "runtime/cache.h"
#include "runtime/compile.h"
#include "runtime/footprint.h"
#include "runtime/timing.h"
#include "runtime/tuner/candidate.h"
#include "runtime/tuner/contest.h"
#include "serialize/xml.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#define WATCH_SECONDS 0.2
#define START_ATTEMPT_LIMIT 64

typedef struct {
    Variant variant;
    StringList script;
    const char *object; /* NULL until it has been built and run */
    double seconds;
} Holder;

typedef struct {
    Arena *arena;
    const TuneProblem *problem;
    const TuneOptions *options;
    Diagnostics *diagnostics;
    double started, paused; /* the latter is how long builders have been held back */
    double build_limit;
    int cores;
    bool is_over, has_failed;
    TuneProgress progress;

    Journal journal;
    const Course *course;
    Holder baseline, best;
    MoveList moves; /* from the best, that have not been started */
    Table started_variants;
    VECTOR(Candidate *) pending; /* the baseline and a resumed best come first */
    const char *first_failure;
} Search;

/* ---- Time, and telling the caller */

static bool keeps_going(Search *search)
{
    const TuneOptions *options = search->options;
    search->progress.elapsed = seconds_now() - search->started;
    bool is_asked =
        options->should_stop && options->should_stop(options->context, &search->progress);
    search->progress.news = NULL;
    search->is_over |= is_asked || search->progress.elapsed >= options->budget;
    return !search->is_over && !search->has_failed;
}

static void wait_a_little(Search *search, ChildList children)
{
    double left = search->started + search->options->budget - seconds_now();
    child_wait(children, fmin(left, WATCH_SECONDS));
}

static double building_time(const Search *search)
{
    return seconds_now() - search->paused;
}

/* Runs the work with the machine to itself. NULL if the search ends first. */
static const Child *run_alone(Search *search, Arena *arena, ChildWork *work, Contest contest)
{
    double start = seconds_now();
    for_each (candidate, search->pending)
        child_pause((*candidate)->builder);
    contest.course = search->course;
    Child *child = child_start(arena, work, &contest, search->diagnostics);
    search->has_failed |= !child;
    while (child && !child->has_ended && keeps_going(search))
        wait_a_little(search, (ChildList){.items = &child, .count = 1});
    for_each (candidate, search->pending)
        child_resume((*candidate)->builder);
    search->paused += seconds_now() - start;
    return child && child->has_ended ? child : NULL;
}

static bool has_verdict(const Child *child, const char *verdict)
{
    return child->reply.count > CONTEST_SPEEDUP &&
           strcmp(child->reply.items[CONTEST_VERDICT], verdict) == 0;
}

static bool was_timed(const Child *child)
{
    return has_verdict(child, VERDICT_AHEAD) || has_verdict(child, VERDICT_BEHIND);
}

static double number_from(const Child *child, int field)
{
    return strtod(child->reply.items[field], NULL);
}

/* ---- Choosing what to build */

static const char *variant_digest(Arena *arena, Variant variant)
{
    return journal_digest(arena, variant_text(arena, variant));
}

static void set_best(Search *search, Holder best, double speedup)
{
    search->best = best;
    search->progress.speedup = speedup;
    search->journal.best = best.variant;
    search->journal.speedup = speedup;
    search->moves = moves_from(search->arena, search->problem, best.variant, best.script);
}

static void start_building(Search *search, Move move, const Journal *journal)
{
    Candidate *candidate =
        candidate_start(search->arena, search->problem, move, journal, search->diagnostics);
    search->has_failed |= !candidate;
    if (!candidate)
        return;
    candidate->started = building_time(search);
    vector_push(search->arena, &search->pending, candidate);
    table_put_text(search->arena, &search->started_variants,
                   variant_digest(search->arena, move.variant), search);
}

static Move take_likeliest_move(Search *search)
{
    int chosen = 0, least = INT32_MAX;
    for (int k = 0; k < search->moves.count; k++) {
        const Move *move = &search->moves.items[k];
        int rank = move->rank + journal_handicap(&search->journal, move->kind);
        if (rank < least) {
            least = rank;
            chosen = k;
        }
    }
    Move move = search->moves.items[chosen];
    vector_remove(&search->moves, chosen);
    return move;
}

static void fill_cores(Search *search)
{
    while (search->pending.count < search->cores && search->moves.count > 0 &&
           !search->has_failed) {
        Move move = take_likeliest_move(search);
        const char *digest = variant_digest(search->arena, move.variant);
        if (!journal_has_seen(&search->journal, digest) &&
            !table_get_text(&search->started_variants, digest))
            start_building(search, move, &search->journal);
    }
}

/* Waits until a builder has ended or is overdue. Until there is a best to race against, only the
   first will do. NULL if the search ends first. */
static Candidate *next_built(Search *search)
{
    while (search->pending.count > 0 && keeps_going(search)) {
        for (int k = 0; k < (search->best.object ? search->pending.count : 1); k++) {
            Candidate *candidate = search->pending.items[k];
            if (candidate->builder->has_ended ||
                building_time(search) - candidate->started > search->build_limit) {
                vector_remove(&search->pending, k);
                candidate_collect(candidate);
                return candidate;
            }
        }
        Child *builders[search->pending.count];
        for (int k = 0; k < search->pending.count; k++)
            builders[k] = search->pending.items[k]->builder;
        wait_a_little(search, (ChildList){.items = builders, .count = search->pending.count});
    }
    return NULL;
}

/* ---- Judging */

static void mark_seen(Search *search, const Candidate *candidate)
{
    journal_add(&search->journal, variant_digest(search->arena, candidate->move.variant));
    if (*candidate->script_digest)
        journal_add(&search->journal, candidate->script_digest);
    if (*candidate->code_digest)
        journal_add(&search->journal, candidate->code_digest);
}

static const char *note_failure(Search *search, const Candidate *candidate, const char *reason)
{
    if (search->progress.failed++ == 0)
        search->first_failure =
            arena_format(search->arena, "%s: %s", candidate->move.title, reason);
    return arena_substring(search->arena, reason, strcspn(reason, "\n"));
}

/* What to say of a contest that did not get as far as comparing times. */
static const char *describe_loss(Search *search, const Candidate *candidate, const Child *child)
{
    if (child->signal == SIGALRM)
        return "stopped as too slow";
    if (child->reply.count <= CONTEST_SPEEDUP)
        return note_failure(search, candidate, candidate_fate(search->arena, child));
    return note_failure(search, candidate,
                        arena_format(search->arena, "%s%s",
                                     has_verdict(child, VERDICT_WRONG) ? "results differ: " : "",
                                     child->reply.items[CONTEST_DETAIL]));
}

static const Child *race_baseline(Search *search, const Candidate *candidate)
{
    Contest contest = {.object = candidate->object,
                       .rival = search->baseline.object,
                       .rival_seconds = search->baseline.seconds,
                       .seconds_to_confirm = fmin(fmax(search->options->budget / 40, 0.3), 1.5)};
    const Child *child = run_alone(search, candidate->arena, contest_run, contest);
    if (child && was_timed(child))
        search->baseline.seconds = search->progress.seconds = number_from(child, CONTEST_SECONDS);
    return child;
}

static StringList copy_lines(Arena *arena, StringList lines)
{
    StringList copy = {0};
    for_each (line, lines)
        vector_push(arena, &copy, arena_string(arena, *line));
    return copy;
}

static void crown(Search *search, const Candidate *candidate, double speedup)
{
    Holder best = {candidate->move.variant, copy_lines(search->arena, candidate->script),
                   arena_string(search->arena, candidate->object),
                   search->baseline.seconds / speedup};
    set_best(search, best, speedup);
}

/* Returns what became of it; NULL if the search ended first. */
static const char *race(Search *search, const Candidate *candidate, bool *has_won)
{
    Contest contest = {.object = candidate->object,
                       .rival = search->best.object,
                       .rival_seconds = search->best.seconds};
    const Child *child = run_alone(search, candidate->arena, contest_run, contest);
    if (!child)
        return NULL;
    search->progress.timed++;
    if (!was_timed(child))
        return describe_loss(search, candidate, child);
    search->best.seconds = number_from(child, CONTEST_SECONDS);
    double lead = number_from(child, CONTEST_SPEEDUP);
    if (has_verdict(child, VERDICT_BEHIND))
        return arena_format(search->arena, "%.2fx the speed of the best", lead);

    if (!(child = race_baseline(search, candidate)))
        return NULL;
    if (!was_timed(child))
        return describe_loss(search, candidate, child);
    double speedup = number_from(child, CONTEST_SPEEDUP);
    *has_won = has_verdict(child, VERDICT_AHEAD);
    if (*has_won)
        crown(search, candidate, speedup);
    return arena_format(search->arena,
                        "%.2fx the speed of the best, then %.2fx that of the start: %s", lead,
                        speedup, *has_won ? "kept" : "within the noise");
}

static void judge(Search *search, const Candidate *candidate)
{
    Journal *journal = &search->journal;
    bool has_won = false;
    const char *fate = "the same code as before";
    if (candidate->result == BUILD_REFUSED)
        fate = "refused";
    else if (candidate->result == BUILD_FAILED)
        fate = note_failure(search, candidate, candidate->reason);
    else if (candidate->result == BUILD_READY && !journal_has_seen(journal, candidate->code_digest))
        fate = race(search, candidate, &has_won);
    if (!fate)
        return;
    search->progress.news = arena_format(search->arena, "%s: %s", candidate->move.title, fate);
    mark_seen(search, candidate);
    journal_record(journal, candidate->move.kind, has_won);
    journal->tried++;
    journal_save(journal);
    cache_touch(search->baseline.object);
    cache_touch(search->best.object);
}

static bool record_baseline(Search *search, const Candidate *candidate)
{
    Diagnostics *diagnostics = search->diagnostics;
    if (!candidate->object)
        return report(diagnostics, SEVERITY_MACHINE, NOWHERE, "%s", candidate->reason);
    Journal *journal = &search->journal;
    journal->build_seconds =
        fmax(journal->build_seconds, building_time(search) - candidate->started);
    search->build_limit = 10 + 5 * journal->build_seconds;
    journal_save(journal);
    const Child *child =
        run_alone(search, candidate->arena, contest_record, (Contest){.object = candidate->object});
    if (!child)
        return true;
    if (has_verdict(child, VERDICT_FAILED))
        return report_error(diagnostics, NOWHERE, "%s", child->reply.items[CONTEST_DETAIL]);
    if (!was_timed(child))
        return report_error(diagnostics, NOWHERE,
                            "with the starting steps, the kernel %s\n"
                            "if it needs valid indices or the like, give them as NAME=FILE.npy",
                            candidate_fate(search->arena, child));
    if (*child->reply.items[CONTEST_DETAIL])
        report(diagnostics, SEVERITY_WARNING, NOWHERE,
               "on these inputs the kernel leaves infinities or NaNs in '%s'\n"
               "they can hide a difference and distort times; give real inputs as NAME=FILE.npy",
               child->reply.items[CONTEST_DETAIL]);
    mark_seen(search, candidate);
    search->baseline.object = arena_string(search->arena, candidate->object);
    search->baseline.seconds = search->progress.seconds = number_from(child, CONTEST_SECONDS);
    if (search->progress.speedup == 1)
        search->best = search->baseline;
    return true;
}

/* It was confirmed once, so it stays unless these inputs show it wrong or slower. */
static void recheck_resumed(Search *search, const Candidate *candidate)
{
    const Child *child = candidate->object ? race_baseline(search, candidate) : NULL;
    if (candidate->object && !child)
        return;
    if (child && !was_timed(child))
        describe_loss(search, candidate, child);
    if (child && was_timed(child) && number_from(child, CONTEST_SPEEDUP) > 1)
        crown(search, candidate, number_from(child, CONTEST_SPEEDUP));
    else
        set_best(search, search->baseline, 1);
}

/* ---- Starting */

/* The user's steps; with open choices, the first combination that is not refused. */
static const Graph *plan_baseline(Search *search)
{
    const TuneProblem *problem = search->problem;
    Holder *baseline = &search->baseline;
    MoveList others = moves_from(search->arena, problem, (Variant){0}, (StringList){0});
    int attempts = variant_open_choices(search->arena, problem->stages).count ? others.count : 0;
    for (int k = 0; attempts > 0 && k <= attempts && k <= START_ATTEMPT_LIMIT; k++) {
        Variant variant = k ? others.items[k - 1].variant : (Variant){0};
        Arena *scratch = arena_create(search->arena);
        bool applies = variant_plan(scratch, problem, variant, &(StringList){0},
                                    &(Diagnostics){.arena = scratch}) != NULL;
        arena_destroy(scratch);
        if (applies) {
            baseline->variant = variant;
            break;
        }
    }
    return variant_plan(search->arena, problem, baseline->variant, &baseline->script,
                        search->diagnostics);
}

/* All that the times depend on, but for the compiler and the contents of arrays. */
static const char *journal_key(const Search *search, const char *source)
{
    const TuneProblem *problem = search->problem;
    const char *threads = getenv("OMP_NUM_THREADS");
    Text key = {.arena = search->arena};
    text_format(&key, "%s\n%s\n%s\n%d %s\n", source, target_text(search->arena, &problem->target),
                arguments_sizes_text(search->arena, problem->inputs), search->cores,
                threads ? threads : "");
    xml_write(problem->graph, &key);
    for_each (stage, problem->stages) {
        for_each (command, stage->script)
            text_format(&key, "%s%s\n", command->transform->name, command->options);
        text_format(&key, "-O%d\n", stage->level);
    }
    for_each (line, search->baseline.script)
        text_format(&key, "%s\n", *line);
    return text_string(&key);
}

static void resume(Search *search)
{
    Journal *journal = &search->journal;
    journal_load(journal);
    if (search->options->restarts)
        *journal =
            (Journal){journal->arena, journal->path, .build_seconds = journal->build_seconds};
    search->progress.resumed = journal->tried;
    Holder best = {.variant = journal->best};
    if (journal->speedup > 1 &&
        variant_plan(search->arena, search->problem, best.variant, &best.script,
                     &(Diagnostics){.arena = search->arena})) {
        set_best(search, best, journal->speedup);
        start_building(search, (Move){best.variant, .title = "the best of an earlier run"}, NULL);
    }
}

static bool start(Search *search)
{
    Arena *arena = search->arena;
    const TuneProblem *problem = search->problem;
    const Graph *graph = plan_baseline(search);
    const char *source =
        graph ? candidate_source(arena, problem, graph, search->diagnostics) : NULL;
    /* Beside the inputs there are the baseline's results, and the copy that a candidate works on.
     */
    if (!source ||
        !footprint_check(graph, problem->target, problem->inputs, 2, search->diagnostics))
        return false;
    CompileOptions options = {graph->may_reassociate, problem->link_inputs};
    search->journal =
        (Journal){arena, .path = compile_cache_path(arena, journal_key(search, source), &options,
                                                    ".tuning", search->diagnostics)};
    if (!search->journal.path)
        return false;
    search->course = course_create(arena, problem, graph);
    start_building(search, (Move){.variant = search->baseline.variant}, NULL);
    resume(search);
    if (search->progress.speedup == 1)
        set_best(search, search->baseline, 1);
    journal_add(&search->journal, journal_digest(arena, source));
    return !search->has_failed;
}

static void explore(Search *search)
{
    while (!search->is_over && !search->has_failed) {
        fill_cores(search);
        search->progress.is_complete = search->pending.count == 0;
        Candidate *candidate = next_built(search);
        if (!candidate)
            break;
        if (!search->baseline.object)
            search->has_failed |= !record_baseline(search, candidate);
        else if (!search->best.object)
            recheck_resumed(search, candidate);
        else
            judge(search, candidate);
        arena_destroy(candidate->arena);
    }
    keeps_going(search);
}

bool tuner_run(Arena *arena, const TuneProblem *problem, const TuneOptions *options,
               TuneResult *result, Diagnostics *diagnostics)
{
    Search search = {arena_create(arena),
                     problem,
                     options,
                     diagnostics,
                     .started = seconds_now(),
                     .build_limit = INFINITY,
                     .cores = target_detect().threads,
                     .progress = {.speedup = 1}};
    search.has_failed = !start(&search);
    if (!search.has_failed)
        explore(&search);
    if (search.first_failure)
        report(diagnostics, SEVERITY_WARNING, NOWHERE,
               "%d candidate%s failed and %s passed over; the first was\n%s",
               search.progress.failed, search.progress.failed == 1 ? "" : "s",
               search.progress.failed == 1 ? "was" : "were", search.first_failure);
    *result = (TuneResult){copy_lines(arena, search.baseline.script),
                           copy_lines(arena, search.best.script), search.progress};
    arena_destroy(search.arena);
    return !search.has_failed;
}
