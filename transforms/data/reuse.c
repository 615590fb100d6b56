/* reuse: let a transient take the memory of one that is dead by the time it is first used. */
#include "transforms/data/storage.h"
#include "transforms/uses.h"

enum { FROM };

/* How many statements back a dead transient is looked for, unless the script names one. */
enum { REACH = 16 };

static const Parameter params[] = {
    [FROM] = {"from", PARAMETER_NAME, "the dead transient; by default the nearest that fits",
              .fallback = NULL},
    {0},
};

/* The statements of the declaring region that use the array, as a set. */
static Table statements_using(Step *step, const Variable *array)
{
    Table statements = {0};
    NodeList users = uses_of(step->uses, step->scratch, array);
    for_each (user, users) {
        const Node *statement = region_statement_around(array->region, *user);
        table_put(step->scratch, &statements, statement, statement);
    }
    return statements;
}

/* The first of them, found by walking back from one until all are accounted for. */
static const Node *earliest(const Table *statements)
{
    const Node *first = statements->entries.items[0].key, *back = first, *ahead = first;
    for (int missing = statements->entries.count - 1; missing > 0 && (back || ahead);) {
        back = back ? statement_previous(back) : NULL;
        ahead = ahead ? statement_next(ahead) : NULL;
        if (back && table_get(statements, back)) {
            first = back;
            missing--;
        }
        missing -= ahead && table_get(statements, ahead);
    }
    return first;
}

static bool require_fits(Step *step, const Variable *dead)
{
    const Variable *array = step->transient;
    if (dead->type != array->type || dead->rank != array->rank || dead->strides)
        return refuse(step, "'%s' has another element type, rank or layout", dead->name);
    if (!indices_equal(dead->shape, array->shape, array->rank))
        return refuse(step, "'%s' has another shape", dead->name);
    return true;
}

static bool require_dead(Step *step, const Variable *dead, const Node *birth)
{
    Table statements = statements_using(step, dead);
    int missing = statements.entries.count;
    const Node *later = birth;
    for (const Node *earlier = statement_previous(birth); missing > 0 && later;
         later = statement_next(later)) {
        if (table_get(&statements, later))
            return refuse(step, "%s still uses '%s'", node_describe(step->scratch, later),
                          dead->name);
        missing -= earlier && table_get(&statements, earlier);
        earlier = earlier ? statement_previous(earlier) : NULL;
    }
    return true;
}

static bool try_donor(Step *step, Variable *dead, const Node *birth)
{
    step->plan = dead;
    return require_fits(step, dead) && require_dead(step, dead, birth);
}

static bool check(Step *step)
{
    const Variable *array = step->transient;
    if (!require_reshapable(step))
        return false;
    if (array->region->is_machine)
        return refuse(step, "it is declared in a state machine, whose blocks have no fixed order");
    Table statements = statements_using(step, array);
    if (statements.entries.count == 0)
        return refuse(step, "nothing uses it");
    const Node *birth = earliest(&statements);
    const Setting *from = &step->settings[FROM];
    if (from->is_set) {
        for_each (other, array->region->transients)
            if (*other != array && strcmp((*other)->name, from->text) == 0)
                return try_donor(step, *other, birth);
        return refuse(step, "no other transient '%s' is declared beside it", from->text);
    }
    Table tried = {0};
    const Node *earlier = statement_previous(birth);
    for (int k = 0; k < REACH && earlier; k++, earlier = statement_previous(earlier)) {
        Effects effects = node_effects(step->scratch, earlier);
        for_each (access, effects.accesses) {
            Variable *other = access->array;
            if (!other->rank || other->region != array->region || table_get(&tried, other))
                continue;
            table_put(step->scratch, &tried, other, other);
            if (try_donor(step, other, birth))
                return true;
        }
    }
    return !step->refusal && refuse(step, "no array that is declared beside it is used before it");
}

static void apply(Step *step)
{
    Variable *array = step->transient, *dead = step->plan;
    if (array->alignment > dead->alignment)
        dead->alignment = array->alignment;
    storage_redirect(step, window_whole(step->scratch, dead));
    transient_move(step->graph, array, NULL);
}

const Transform memory_reuse = {
    .name = "reuse",
    .summary = "let a transient take the memory of a dead one",
    .description =
        "The two must be declared in one region with the same type and shape, and the last "
        "statement there that uses the dead one must come before the first that uses this one. "
        "The dead one's name remains.",
    .pattern = {{"array", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel passes(n: size, x: f64[n]) {\n"
                      "  var a = x * 2\n"
                      "  var b = a[::-1] + 1\n"
                      "  var c = b[::-1] * b\n"
                      "  x = c\n"
                      "}\n",
    .example_script = "reuse c",
};
