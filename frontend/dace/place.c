/* Turning pointers and strides back into subscripts. */
#include "frontend/dace/place.h"

bool axis_is_unit(const Axis *axis)
{
    return index_is(axis->extent, 1);
}

static const Index **zeros(Arena *arena, int count)
{
    const Index **indices = arena_array(arena, const Index *, count + 1);
    for (int k = 0; k < count; k++)
        indices[k] = k ? indices[0] : index_constant(arena, 0);
    return indices;
}

/* Finds the order of the dimensions in which each stride is the size of all faster ones. */
static void find_order(Arena *arena, const Variable *root, Layout *layout)
{
    const Index *size = index_constant(arena, 1);
    bool is_taken[RANK_LIMIT] = {0};
    layout->is_dense = true;
    for (int position = root->rank - 1; position >= 0; position--) {
        int found = -1, fastest = -1;
        for (int d = 0; d < root->rank; d++) {
            if (is_taken[d])
                continue;
            fastest = d;
            if (index_is(root->shape[d], 1) || index_equal(layout->strides[d], size))
                found = d;
        }
        layout->is_dense &= found >= 0;
        found = found >= 0 ? found : fastest;
        is_taken[found] = true;
        layout->order[position] = found;
        size = index_multiply(arena, size, root->shape[found]);
    }
}

Place place_of_root(Arena *arena, Variable *root, int rank, const Index *const *shape,
                    const Index *const *strides)
{
    Layout *layout = arena_new(arena, Layout);
    Place place = {
        .root = root, .layout = layout, .origin = zeros(arena, root->rank), .rank = rank};
    const Index *size = index_constant(arena, 1);
    for (int k = rank - 1, d = root->rank; k >= 0; k--) {
        Axis *axis = &place.axes[k];
        *axis = (Axis){shape[k], strides ? strides[k] : size, zeros(arena, root->rank)};
        size = index_multiply(arena, size, shape[k]);
        if (rank != root->rank && axis_is_unit(axis))
            continue;
        layout->strides[--d] = axis->stride;
        axis->steps[d] = index_constant(arena, !index_is(axis->stride, 0));
    }
    find_order(arena, root, layout);
    return place;
}

Place place_whole(Arena *arena, Variable *root)
{
    return place_of_root(arena, root, root->rank, root->shape, NULL);
}

/* `base + times * steps`, for each of the root's dimensions. */
static const Index **advance(Arena *arena, const Place *place, const Index **base,
                             const Index *times, const Index **steps)
{
    if (index_is(times, 0))
        return base;
    const Index **moved = arena_copy(arena, base, place->root->rank + 1, sizeof *base);
    for (int d = 0; d < place->root->rank; d++)
        if (!index_is(steps[d], 0))
            moved[d] = index_add(arena, base[d], index_multiply(arena, times, steps[d]));
    return moved;
}

void place_narrow(Arena *arena, Place *place, int axis, const Index *start, const Index *count,
                  const Index *step)
{
    Axis *narrowed = &place->axes[axis];
    place->origin = advance(arena, place, place->origin, start, narrowed->steps);
    narrowed->extent = count;
    if (index_is(step, 1))
        return;
    narrowed->stride = index_multiply(arena, narrowed->stride, step);
    narrowed->steps = advance(arena, place, zeros(arena, place->root->rank), step, narrowed->steps);
}

Place place_squeeze(const Place *place, int rank)
{
    Place squeezed = *place;
    int spare = place->rank - rank;
    squeezed.rank = 0;
    for (int k = 0; k < place->rank; k++)
        if (!axis_is_unit(&place->axes[k]) || spare-- <= 0)
            squeezed.axes[squeezed.rank++] = place->axes[k];
    return squeezed;
}

void place_add_unit_axis(Arena *arena, Place *place)
{
    const Index *one = index_constant(arena, 1);
    place->axes[place->rank++] = (Axis){one, one, zeros(arena, place->root->rank)};
}

Place place_transpose(const Place *place)
{
    Place transposed = *place;
    if (place->rank >= 2) {
        transposed.axes[place->rank - 1] = place->axes[place->rank - 2];
        transposed.axes[place->rank - 2] = place->axes[place->rank - 1];
    }
    return transposed;
}

bool place_is_single(const Place *place)
{
    return place_squeeze(place, 0).rank == 0;
}

const Index *place_size(Arena *arena, const Place *place)
{
    const Index *size = index_constant(arena, 1);
    for (int k = 0; k < place->rank; k++)
        size = index_multiply(arena, size, place->axes[k].extent);
    return size;
}

const Expr *place_element(Arena *arena, const Place *place, const Index *const *subscripts)
{
    Variable *root = place->root;
    if (root->rank == 0)
        return expr_variable(arena, root);
    const Index **at = place->origin, *carried[RANK_LIMIT];
    for (int k = 0; subscripts && k < place->rank; k++)
        at = advance(arena, place, at, subscripts[k], place->axes[k].steps);
    memcpy(carried, at, (size_t)root->rank * sizeof *at);
    for (int position = root->rank - 1; position > 0; position--) {
        int d = place->layout->order[position], slower = place->layout->order[position - 1];
        if (!(place->carries >> d & 1))
            continue;
        carried[slower] = index_add(arena, carried[slower],
                                    index_floor_divide(arena, carried[d], root->shape[d]));
        carried[d] = index_modulo(arena, carried[d], root->shape[d]);
    }
    return expr_element(arena, root, carried);
}

bool place_meets_only_in_step(const Place *left, const Place *right)
{
    if (left->root != right->root)
        return true;
    if (left->carries || right->carries || left->rank != right->rank)
        return false;
    bool is_aligned = true;
    for (int d = 0; d < left->root->rank; d++) {
        bool moves = false;
        for (int k = 0; k < left->rank; k++) {
            if (!index_equal(left->axes[k].steps[d], right->axes[k].steps[d]))
                return false;
            moves |= !index_is(left->axes[k].steps[d], 0);
        }
        is_aligned &= !moves || index_equal(left->origin[d], right->origin[d]);
    }
    return is_aligned;
}

/* ---- Views */

/* A view that has one axis for each of the subset's, with its stride, is a slice of it. */
static bool match_axes(Arena *arena, const Place *subset, Place *view)
{
    bool is_taken[RANK_LIMIT] = {0};
    for (int k = 0; k < view->rank; k++) {
        Axis *axis = &view->axes[k];
        if (axis_is_unit(axis) || index_is(axis->stride, 0))
            continue;
        int found = 0;
        while (found < subset->rank && (is_taken[found] || axis_is_unit(&subset->axes[found]) ||
                                        !index_equal(subset->axes[found].stride, axis->stride)))
            found++;
        if (found == subset->rank)
            return false;
        is_taken[found] = true;
        axis->steps = subset->axes[found].steps;
    }
    /* An axis that is left out may have been merged into one that is longer here. */
    int left_out = 0, longer = 0;
    for (int k = 0; k < subset->rank; k++) {
        left_out += !is_taken[k] && !axis_is_unit(&subset->axes[k]);
        for (int v = 0; is_taken[k] && v < view->rank; v++)
            longer += view->axes[v].steps == subset->axes[k].steps &&
                      !index_is_nonnegative(
                          index_subtract(arena, subset->axes[k].extent, view->axes[v].extent));
    }
    return !left_out || !longer;
}

static int degree(const Term *term)
{
    return term->atom->kind == ATOM_PRODUCT ? term->atom->operand_count : 1;
}

/* Divides polynomials: takes from `*rest` the multiples of the divisor's leading term. */
static const Index *take_multiples(Arena *arena, const Index **rest, const Index *divisor)
{
    enum { ROUND_LIMIT = 32 };
    Term leading = {.coefficient = divisor->constant};
    for (int t = 0; t < divisor->term_count; t++)
        if (!leading.atom || degree(&divisor->terms[t]) > degree(&leading))
            leading = divisor->terms[t];
    const Index *quotient = index_constant(arena, 0);
    for (int round = 0; leading.coefficient > 0 && round < ROUND_LIMIT; round++) {
        const Index *part = NULL;
        for (int t = 0; !part && t < (*rest)->term_count; t++)
            part = index_divide_term(arena, (*rest)->terms[t], leading);
        if (!part && !leading.atom && (*rest)->constant / leading.coefficient)
            part = index_constant(arena, (*rest)->constant / leading.coefficient);
        if (!part)
            break;
        quotient = index_add(arena, quotient, part);
        *rest = index_subtract(arena, *rest, index_multiply(arena, part, divisor));
    }
    return quotient;
}

static bool split_stride(Arena *arena, const Place *view, Axis *axis)
{
    const Index *rest = axis->stride;
    axis->steps = zeros(arena, view->root->rank);
    for (int position = 0; !axis_is_unit(axis) && position < view->root->rank; position++) {
        int d = view->layout->order[position];
        if (!index_is(view->root->shape[d], 1))
            axis->steps[d] = take_multiples(arena, &rest, view->layout->strides[d]);
    }
    return axis_is_unit(axis) || index_is(rest, 0) || view->root->rank == 0;
}

/* How far the axes move one subscript; NULL if they may move it back. */
static const Index *reach_in(Arena *arena, const Place *place, int d)
{
    const Index *reach = index_constant(arena, 0);
    for (int k = 0; k < place->rank; k++) {
        const Axis *axis = &place->axes[k];
        int64_t step = 0;
        if (index_is_constant(axis->steps[d], &step) ? step < 0
                                                     : !index_is_nonnegative(axis->steps[d]))
            return NULL;
        reach =
            index_add(arena, reach,
                      index_multiply(arena, axis->steps[d], index_offset(arena, axis->extent, -1)));
    }
    return reach;
}

static bool is_at_most(Arena *arena, const Index *left, const Index *right)
{
    return left && right && index_is_nonnegative(index_subtract(arena, right, left));
}

/* Marks the subscripts that are not known to stay within their extents. */
static unsigned find_carries(Arena *arena, const Place *subset, const Place *view)
{
    const Index *zero = index_constant(arena, 0), *one = index_constant(arena, 1);
    const Index *highest = zero, *size = one; /* of the dimensions that carry into this one */
    unsigned carries = 0;
    for (int position = view->root->rank - 1; position > 0; position--) {
        int d = view->layout->order[position];
        const Index *reach = reach_in(arena, view, d);
        bool fits =
            size == one && !subset->carries && is_at_most(arena, reach, reach_in(arena, subset, d));
        if (highest && reach && index_is_nonnegative(view->origin[d]))
            highest =
                index_add(arena, highest,
                          index_multiply(arena, size, index_add(arena, view->origin[d], reach)));
        else
            highest = NULL;
        size = index_multiply(arena, size, view->root->shape[d]);
        if (fits || is_at_most(arena, highest, index_offset(arena, size, -1))) {
            highest = zero;
            size = one;
        } else {
            carries |= 1U << d;
        }
    }
    return carries;
}

bool place_view(Arena *arena, const Place *subset, int rank, const Index *const *shape,
                const Index *const *strides, Place *view)
{
    *view = *subset;
    view->rank = rank;
    const Index *size = index_constant(arena, 1);
    for (int k = rank - 1; k >= 0; k--) {
        view->axes[k] =
            (Axis){shape[k], strides ? strides[k] : size, zeros(arena, subset->root->rank)};
        size = index_multiply(arena, size, shape[k]);
    }
    if (!subset->carries && match_axes(arena, subset, view))
        return true;
    for (int k = 0; k < rank; k++)
        if (!split_stride(arena, view, &view->axes[k]))
            return false;
    view->carries = find_carries(arena, subset, view);
    return !view->carries || view->layout->is_dense;
}

bool place_take_offset(Arena *arena, const Place *place, const Index *offset,
                       const Index **subscripts)
{
    if (place_squeeze(place, 0).rank > 1)
        return false;
    for (int k = 0; k < place->rank; k++)
        subscripts[k] = axis_is_unit(&place->axes[k])
                            ? index_constant(arena, 0)
                            : take_multiples(arena, &offset, place->axes[k].stride);
    return index_is(offset, 0);
}

bool place_shift(Arena *arena, Place *place, const Index *offset)
{
    const Index *one = index_constant(arena, 1);
    *place = place_squeeze(place, 0);
    if (place->rank > 0 && !index_is(offset, 0))
        place_narrow(arena, place, 0, take_multiples(arena, &offset, place->axes[0].stride), one,
                     one);
    return index_is(offset, 0);
}
