/* Making the forms and copies of a grid, each once. */
#include "transforms/redundancy/forms.h"

#include <stdlib.h>

enum { ADDEND_LIMIT = 32, FACTOR_LIMIT = 8 };

int shift_compare(const Shift *left, const Shift *right)
{
    for (int k = 0; k < AXIS_LIMIT; k++)
        if (left->along[k] != right->along[k])
            return left->along[k] < right->along[k] ? -1 : 1;
    return 0;
}

/* ---- One Form for each description, and one Copy for each of its shifts */

static Form *form_for(Grid *grid, const char *key, Form wanted)
{
    Form *form = key ? table_get_text(&grid->forms, key) : NULL;
    if (form)
        return form;
    wanted.number = ++grid->form_count;
    form = arena_copy(grid->arena, &wanted, 1, sizeof wanted);
    if (key)
        table_put_text(grid->arena, &grid->forms, key, form);
    return form;
}

/* Keys are many, so numbers go in as digits of base 32, with no formatting. */
static void append_number(Text *key, int64_t number)
{
    char digits[16];
    int count = 0;
    for (uint64_t rest = number < 0 ? ~(uint64_t)number * 2 + 1 : (uint64_t)number * 2; rest;
         rest /= 32)
        digits[count++] = (char)('A' + rest % 32);
    digits[count++] = ' ';
    digits[count] = 0;
    text_append(key, digits);
}

static void append_copy(Text *key, const Copy *copy, const Shift *origin)
{
    append_number(key, copy->form->number);
    for (int k = 0; k < AXIS_LIMIT; k++)
        if (copy->form->axes >> k & 1)
            append_number(key, copy->shift.along[k] - origin->along[k]);
}

static Copy *copy_for(Grid *grid, Copy wanted)
{
    Text key = {.arena = grid->arena};
    append_copy(&key, &wanted, &(Shift){0});
    Copy *copy = table_get_text(&grid->copies, text_string(&key));
    if (!copy) {
        copy = arena_copy(grid->arena, &wanted, 1, sizeof wanted);
        table_put_text(grid->arena, &grid->copies, text_string(&key), copy);
    }
    return copy;
}

/* ---- Leaves */

static void describe_expr(Text *key, const Expr *expr);

void forms_describe_index(Text *key, const Index *index)
{
    text_append(key, "(");
    append_number(key, index->constant);
    for_each_term (term, index) {
        const Atom *atom = term->atom;
        append_number(key, term->coefficient);
        append_number(key, atom->symbol ? (int64_t)atom->symbol->serial : -(int64_t)atom->kind);
        if (atom->value)
            describe_expr(key, atom->value);
        for (int k = 0; k < atom->operand_count; k++)
            forms_describe_index(key, atom->operands[k]);
    }
    text_append(key, ")");
}

/* Only equal expressions get the same text. */
static void describe_expr(Text *key, const Expr *expr)
{
    text_append(key, "(");
    append_number(key, expr->kind * TYPE_COUNT + expr->type);
    if (expr->kind == EXPR_LITERAL) {
        int64_t words[2] = {0};
        value_store(expr->type, expr->literal, words);
        append_number(key, words[0]);
        append_number(key, words[1]);
    } else if (expr->kind == EXPR_INDEX) {
        forms_describe_index(key, expr->index);
    } else if (expr->kind == EXPR_ELEMENT) {
        append_number(key, (int64_t)expr->variable->serial);
        for (int k = 0; k < expr->variable->rank; k++)
            forms_describe_index(key, expr->subscripts[k]);
    } else if (expr->kind != EXPR_CAST) {
        append_number(key, expr->kind == EXPR_CALL ? (int64_t)expr->function->serial : expr->op);
    }
    for (int k = 0; k < expr->operand_count; k++)
        describe_expr(key, expr->operands[k]);
    text_append(key, ")");
}

Copy *forms_leaf(Grid *grid, const Expr *unshifted, Form form, Copy copy)
{
    Text key = {.arena = grid->arena};
    if (unshifted)
        describe_expr(&key, unshifted);
    copy.form = form_for(grid, unshifted ? text_string(&key) : NULL, form);
    return copy_for(grid, copy);
}

/* ---- Operations */

static int copy_compare(const Copy *left, const Copy *right)
{
    int order = left->form->number - right->form->number;
    return order ? order : shift_compare(&left->shift, &right->shift);
}

static int compare_factors(const void *left, const void *right)
{
    return copy_compare(*(Copy *const *)left, *(Copy *const *)right);
}

static int compare_addends(const void *left, const void *right)
{
    const Addend *one = left, *other = right;
    int order = copy_compare(one->copy, other->copy);
    return order ? order : one->is_negative - other->is_negative;
}

void forms_list_addends(Arena *arena, Copy *sum)
{
    for (int k = 0; k < 2; k++) {
        Copy *operand = sum->operands.items[k];
        bool is_negative = k == 1 && sum->op == OP_SUBTRACT;
        if (operand->addends.count == 0 || operand->addends.count > ADDEND_LIMIT)
            vector_push(arena, &sum->addends, (Addend){operand, is_negative});
        else
            for_each (addend, operand->addends)
                vector_push(arena, &sum->addends,
                            (Addend){addend->copy, addend->is_negative != is_negative});
    }
    qsort(sum->addends.items, (size_t)sum->addends.count, sizeof(Addend), compare_addends);
}

Copy *forms_combine(Grid *grid, Copy copy, Type type)
{
    Text key = {.arena = grid->arena};
    append_number(&key, type);
    append_number(&key, copy.addends.count ? OP_COUNT : copy.op);
    if (!copy.op)
        append_number(&key,
                      copy.expr->kind == EXPR_CALL ? (int64_t)copy.expr->function->serial : 0);
    Form form = {.type = type, .is_steady = true, .is_invariant = true};
    for (int n = 0; n < (copy.addends.count ? copy.addends.count : copy.operands.count); n++) {
        const Copy *part = copy.addends.count ? copy.addends.items[n].copy : copy.operands.items[n];
        for (int k = 0; k < grid->rank; k++)
            if ((part->form->axes & ~form.axes) >> k & 1)
                copy.shift.along[k] = part->shift.along[k];
        form.axes |= part->form->axes;
        form.is_steady &= part->form->is_steady;
        form.is_invariant &= part->form->is_invariant;
        append_copy(&key, part, &copy.shift);
        text_append(&key, copy.addends.count && copy.addends.items[n].is_negative ? "-" : "+");
    }
    for_each (operand, copy.operands)
        if ((*operand)->depth >= copy.depth)
            copy.depth = (*operand)->depth + 1;
    copy.form = form_for(grid, text_string(&key), form);
    return copy_for(grid, copy);
}

Copy *forms_operation(Grid *grid, Operator op, Copy *left, Copy *right)
{
    if (op == OP_MULTIPLY && (!left || !right))
        return left ? left : right;
    Copy copy = {.op = op};
    vector_push(grid->arena, &copy.operands, left);
    if (right)
        vector_push(grid->arena, &copy.operands, right);
    return forms_combine(grid, copy, left->form->type);
}

enum { SCALARS, INVARIANTS, OTHERS, FACTOR_CLASSES };

typedef struct {
    CopyList factors[FACTOR_CLASSES];
    int splits;
    bool is_negative;
} Product;

static void add_factors(Arena *arena, Product *product, Copy *copy)
{
    const Form *form = copy->form;
    if (form->axes && copy->op == OP_NEGATE) {
        product->is_negative = !product->is_negative;
        add_factors(arena, product, copy->operands.items[0]);
    } else if (form->axes && copy->op == OP_MULTIPLY && product->splits++ < FACTOR_LIMIT) {
        add_factors(arena, product, copy->operands.items[0]);
        add_factors(arena, product, copy->operands.items[1]);
    } else {
        int kind = !form->axes ? SCALARS : form->is_invariant ? INVARIANTS : OTHERS;
        vector_push(arena, &product->factors[kind], copy);
    }
}

Copy *forms_regroup(Grid *grid, Copy *left, Copy *right)
{
    Product product = {0};
    add_factors(grid->arena, &product, left);
    add_factors(grid->arena, &product, right);
    Copy *whole = NULL;
    for (int kind = OTHERS; kind >= SCALARS; kind--) {
        CopyList factors = product.factors[kind];
        if (factors.count > 1)
            qsort(factors.items, (size_t)factors.count, sizeof(Copy *), compare_factors);
        Copy *group = NULL;
        for_each (factor, factors)
            group = forms_operation(grid, OP_MULTIPLY, group, *factor);
        whole = forms_operation(grid, OP_MULTIPLY, group, whole);
    }
    return product.is_negative ? forms_operation(grid, OP_NEGATE, whole, NULL) : whole;
}
