/* Products and transposes, each as a sum over letters in Einstein's notation. */
#include "frontend/dace/library.h"

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* The letters in the order in which they first appear, which runs along the rows of the factors. */
typedef struct {
    char letters[RANK_LIMIT + 1];
    int count;
    const Index *extents[RANK_LIMIT], *subscripts[RANK_LIMIT];
} Space;

static bool add_letters(Reader *reader, Space *space, const Factor *factor)
{
    if ((int)strlen(factor->letters) != factor->place.rank) {
        dace_fail(reader, "the dimensions of '%s' do not suit it", factor->place.root->name);
        return false;
    }
    for (int k = 0; k < factor->place.rank; k++) {
        const char *known = strchr(space->letters, factor->letters[k]);
        if (!known && space->count == RANK_LIMIT) {
            dace_refuse(reader, "a product over more than %d dimensions", RANK_LIMIT);
            return false;
        }
        int position = known ? (int)(known - space->letters) : space->count++;
        if (!known || index_is(space->extents[position], 1))
            space->extents[position] = factor->place.axes[k].extent;
        space->letters[position] = factor->letters[k];
    }
    return true;
}

static const Expr *element_of(Arena *arena, const Space *space, const Factor *factor)
{
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < factor->place.rank; k++)
        subscripts[k] =
            axis_is_unit(&factor->place.axes[k])
                ? index_constant(arena, 0)
                : space->subscripts[strchr(space->letters, factor->letters[k]) - space->letters];
    return place_element(arena, &factor->place, subscripts);
}

static bool is_number(Arena *arena, const Expr *value, int number)
{
    return expr_equal(value, expr_integer(arena, value->type, number));
}

static const Expr *scaled(Reader *reader, const Expr *factor, const Expr *value)
{
    value = dace_convert(reader, factor->type, value);
    return is_number(reader->arena, factor, 1) ? value
                                               : dace_operate(reader, OP_MULTIPLY, factor, value);
}

static const Expr *product_of(Reader *reader, const Space *space, const Factor *factors, int count,
                              const Expr *alpha)
{
    const Expr *product = scaled(reader, alpha, element_of(reader->arena, space, &factors[0]));
    for (int k = 1; k < count; k++)
        product = dace_operate(
            reader, OP_MULTIPLY, product,
            dace_convert(reader, alpha->type, element_of(reader->arena, space, &factors[k])));
    return product;
}

/* `beta * addend`, where the addend broadcasts as in NumPy; NULL for nothing. */
static const Expr *addend_of(Reader *reader, const Space *space, const Factor *result,
                             const Expr *beta, const Place *addend)
{
    if (is_number(reader->arena, beta, 0))
        return NULL;
    Factor term = {place_squeeze(addend ? addend : &result->place, result->place.rank), ""};
    if (term.place.rank > result->place.rank) {
        dace_fail(reader, "'%s' has more dimensions than the result", term.place.root->name);
        return NULL;
    }
    term.letters = result->letters + result->place.rank - term.place.rank;
    return scaled(reader, beta, element_of(reader->arena, space, &term));
}

void library_contract(Operation *operation, const Factor *factors, int count, Factor result,
                      const Expr *alpha, const Expr *beta, const Place *addend)
{
    Reader *reader = operation->reader;
    Arena *arena = reader->arena;
    Space all = {0}, kept = {0};
    for (int k = 0; k < count; k++)
        if (!add_letters(reader, &all, &factors[k]))
            return;
    if (!add_letters(reader, &all, &result) || !add_letters(reader, &kept, &result))
        return;
    bool sums = false;
    for (int k = 0; k < all.count; k++)
        sums |= !strchr(kept.letters, all.letters[k]);
    Region *outer = reader->at.region;
    bool starts = !operation->accumulates && !(sums && !addend && is_number(arena, beta, 1));
    if (starts) {
        dace_open_nest(reader, NODE_MAP, sums ? "start" : NULL, kept.count, kept.extents,
                       kept.subscripts);
        const Expr *start = addend_of(reader, &kept, &result, beta, addend);
        const Expr *product = sums ? NULL : product_of(reader, &kept, factors, count, alpha);
        if (product)
            start = start ? dace_operate(reader, OP_ADD, product, start) : product;
        dace_store(reader, element_of(arena, &kept, &result), NULL,
                   start ? start : expr_integer(arena, alpha->type, 0));
        reader->at.region = outer;
    }
    if (starts && !sums)
        return;
    Node *nest = dace_open_nest(reader, NODE_LIBRARY, NULL, all.count, all.extents, all.subscripts);
    if (nest) {
        nest->library = count > 1 && kept.count > 0 ? LIBRARY_CONTRACT : LIBRARY_REDUCE;
        nest->is_unordered = true;
    }
    dace_store(reader, element_of(arena, &all, &result), "lambda a, b: a + b",
               product_of(reader, &all, factors, count, alpha));
    reader->at.region = outer;
}

static const char *letters_from(Operation *operation, int first, int count, const char *more)
{
    return arena_format(operation->reader->scratch, "%.*s%s", count, alphabet + first, more);
}

/* Whether the three are stacks of matrices as they are, with their extents of 1. */
static bool are_matrices(const Place *a, const Place *b, const Place *c)
{
    if (a->rank < 2 || b->rank < 2 || c->rank != (a->rank > b->rank ? a->rank : b->rank))
        return false;
    const Axis *left = a->axes + a->rank - 2, *right = b->axes + b->rank - 2;
    const Axis *out = c->axes + c->rank - 2;
    return axis_is_unit(&left[1]) == axis_is_unit(&right[0]) &&
           axis_is_unit(&left[0]) == axis_is_unit(&out[0]) &&
           axis_is_unit(&right[1]) == axis_is_unit(&out[1]);
}

/* NumPy's `@`. Subsets keep the dimensions that indexing removed, so those are dropped first. */
static void multiply(Operation *operation, Place a, Place b, const Place *addend)
{
    Place c = operation->result, squeezed_addend;
    if (!are_matrices(&a, &b, &c)) {
        a = place_squeeze(&a, 0);
        b = place_squeeze(&b, 0);
        c = place_squeeze(&c, 0);
        squeezed_addend = place_squeeze(addend ? addend : &c, 0);
        addend = addend ? &squeezed_addend : NULL;
    }
    Factor factors[] = {{a, letters_from(operation, 0, a.rank, "")},
                        {b, letters_from(operation, a.rank, b.rank, "")}};
    Factor result = {c, letters_from(operation, 0, c.rank, "")};
    if (a.rank && b.rank && c.rank != a.rank + b.rank) {
        int batch_a = a.rank > 2 ? a.rank - 2 : 0, batch_b = b.rank > 2 ? b.rank - 2 : 0;
        int batch = batch_a > batch_b ? batch_a : batch_b;
        factors[0].letters =
            letters_from(operation, batch - batch_a, batch_a, a.rank > 1 ? "IK" : "K");
        factors[1].letters =
            letters_from(operation, batch - batch_b, batch_b, b.rank > 1 ? "KJ" : "K");
        result.letters = letters_from(
            operation, 0, batch, a.rank > 1 ? (b.rank > 1 ? "IJ" : "I") : (b.rank > 1 ? "J" : ""));
    }
    const Expr *alpha = library_factor(operation, "alpha", 1);
    library_contract(operation, factors, 2, result, alpha, library_factor(operation, "beta", 0),
                     addend);
}

static Place matrix_input(Operation *operation, const char *name, const char *flag)
{
    Place place = library_input(operation, name);
    if (!json_is_true(document_attribute(operation->node, flag)))
        return place;
    place = place_squeeze(&place, 2);
    return place_transpose(&place);
}

void library_matrix_product(Operation *operation)
{
    const Place *addend = library_optional_input(operation, "_cin");
    multiply(operation, matrix_input(operation, "_a", "transA"),
             matrix_input(operation, "_b", "transB"),
             addend ? addend : library_optional_input(operation, "_c"));
}

/* Shortens an axis to the length that an attribute gives, if it does. */
static void limit(Operation *operation, Place *place, int axis, const char *attribute)
{
    const json_t *length = document_attribute(operation->node, attribute);
    if (length && axis < place->rank && strcmp(document_string(length), "None") != 0)
        place->axes[axis].extent = dace_index_of(operation->reader, length);
}

static Place vector_input(Operation *operation, const char *name, const char *length)
{
    Place place = library_input(operation, name);
    place = place_squeeze(&place, 1);
    limit(operation, &place, 0, length);
    return place;
}

void library_matrix_vector(Operation *operation)
{
    Place x = library_input(operation, "_x");
    x = place_squeeze(&x, 1);
    multiply(operation, matrix_input(operation, "_A", "transA"), x,
             library_optional_input(operation, "_y"));
}

void library_dot(Operation *operation)
{
    Place x = vector_input(operation, "_x", "n");
    multiply(operation, x, vector_input(operation, "_y", "n"), NULL);
}

static const Expr *number(Operation *operation, int value)
{
    return expr_integer(operation->reader->arena, operation->result.root->type, value);
}

void library_rank_one(Operation *operation)
{
    Factor factors[] = {{vector_input(operation, "_x", ""), "i"},
                        {vector_input(operation, "_y", ""), "j"}};
    Place addend = library_input(operation, "_A");
    library_contract(operation, factors, 2, (Factor){place_squeeze(&operation->result, 2), "ij"},
                     library_factor(operation, "alpha", 1), number(operation, 1), &addend);
}

void library_axpy(Operation *operation)
{
    Reader *reader = operation->reader;
    Factor x = {vector_input(operation, "_x", "n"), "i"};
    Factor result = {place_squeeze(&operation->result, 1), "i"};
    Place y = vector_input(operation, "_y", "n");
    limit(operation, &result.place, 0, "n");
    const Expr *a = document_attribute(operation->node, "a")
                        ? library_factor(operation, "a", 1)
                        : dace_convert(reader, result.place.root->type, dace_symbol(reader, "a"));
    library_contract(operation, &x, 1, result, a, number(operation, 1), &y);
}

/* With no `->`, the result has the letters that appear once, in ASCII order. */
static const char *implied_letters(Arena *arena, const char *inputs)
{
    Text letters = {.arena = arena};
    for (int letter = 'A'; letter <= 'z'; letter++)
        if (strchr(inputs, letter) && strchr(inputs, letter) == strrchr(inputs, letter))
            text_format(&letters, "%c", letter);
    return text_string(&letters);
}

static Factor factor_with(const Place *place, const char *letters)
{
    return (Factor){place_squeeze(place, (int)strnlen(letters, RANK_LIMIT + 1)), letters};
}

void library_einsum(Operation *operation)
{
    Reader *reader = operation->reader;
    const char *written = document_string(document_attribute(operation->node, "einsum_str"));
    Text compact = {.arena = reader->scratch};
    for (const char *c = written; *c; c++)
        text_append_bytes(&compact, c, *c != ' ');
    char *inputs = arena_string(reader->scratch, text_string(&compact));
    char *arrow = strstr(inputs, "->");
    if (arrow)
        *arrow = '\0';
    const char *output = arrow ? arrow + 2 : implied_letters(reader->scratch, inputs);
    const Expr *alpha = library_factor(operation, "alpha", 1);
    const Expr *beta = library_factor(operation, "beta", 0);
    VECTOR(Factor) factors = {0};
    for (const char *letters; !reader->at.has_failed && (letters = strsep(&inputs, ","));) {
        Place place = library_input(operation, NULL);
        if (letters[strspn(letters, alphabet)])
            dace_refuse(reader, "the subscripts '%s'", written);
        vector_push(reader->scratch, &factors, factor_with(&place, letters));
    }
    if (!reader->at.has_failed)
        library_contract(operation, factors.items, factors.count,
                         factor_with(&operation->result, output), alpha, beta, NULL);
}

/* The letters in the order of the list that an attribute gives, if it does. */
static const char *permuted(Operation *operation, const char *letters, const char *attribute)
{
    int axes[2 * RANK_LIMIT],
        count = library_axes(operation, attribute, (int)strlen(letters), axes);
    char *result = arena_string(operation->reader->scratch, letters);
    for (int k = 0; k < count; k++)
        result[k] = letters[axes[k]];
    return result;
}

void library_tensor_dot(Operation *operation)
{
    Arena *scratch = operation->reader->scratch;
    Place left = library_input(operation, "_left_tensor");
    Place right = library_input(operation, "_right_tensor");
    int left_axes[RANK_LIMIT], right_axes[RANK_LIMIT];
    int count = library_axes(operation, "left_axes", left.rank, left_axes);
    if (count != library_axes(operation, "right_axes", right.rank, right_axes)) {
        dace_fail(operation->reader, "its left_axes and right_axes differ in length");
        return;
    }
    char *both = arena_substring(scratch, alphabet, (size_t)left.rank + (size_t)right.rank);
    for (int k = 0; k < count; k++)
        both[left.rank + right_axes[k]] = both[left_axes[k]];
    Factor factors[] = {{left, arena_substring(scratch, both, (size_t)left.rank)},
                        {right, both + left.rank}};
    const char *letters = permuted(operation, implied_letters(scratch, both), "permutation");
    library_contract(operation, factors, 2, factor_with(&operation->result, letters),
                     number(operation, 1), number(operation, 0), NULL);
}

void library_transpose(Operation *operation)
{
    Place input = library_input(operation, "_inp");
    input = place_squeeze(&input, 2);
    input = place_transpose(&input);
    dace_copy(operation->reader, &input, &operation->result, NULL);
}

void library_tensor_transpose(Operation *operation)
{
    Factor input = {library_input(operation, "_inp_tensor"), NULL};
    input.letters = letters_from(operation, 0, input.place.rank, "");
    const Expr *alpha = library_factor(operation, "alpha", 1);
    library_contract(operation, &input, 1,
                     factor_with(&operation->result, permuted(operation, input.letters, "axes")),
                     alpha, library_factor(operation, "beta", 0), NULL);
}
