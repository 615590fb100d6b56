/* A tap's weight is the derivative of the Lagrange polynomial that is 1 there and 0 at the others.
   In units of half a cell, that polynomial is a quotient of products of small integers. */
#include "frontend/kernel/stencil.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* A coefficient is below 130^64, or 450 bits; order and multiple add fewer than 70. */
#define LIMB_COUNT 18

/* Two's complement, lowest limb first. */
typedef struct {
    uint32_t limbs[LIMB_COUNT];
} Wide;

static const Wide zero = {{0}}, one = {{1}};

static Wide multiply_add(Wide left, int factor, Wide right)
{
    int64_t carry = 0;
    for (int i = 0; i < LIMB_COUNT; i++) {
        int64_t sum = (int64_t)left.limbs[i] * factor + right.limbs[i] + carry;
        left.limbs[i] = (uint32_t)sum;
        carry = (sum - left.limbs[i]) / ((int64_t)1 << 32);
    }
    return left;
}

static bool is_negative(Wide number)
{
    return number.limbs[LIMB_COUNT - 1] >> 31;
}

static bool is_less(Wide left, Wide right)
{
    return is_negative(multiply_add(right, -1, left));
}

/* For positive operands. The last of the quotient's 63 bits is set if anything remains, so that
   converting it rounds as the exact value would. */
static Weight divide(Wide dividend, Wide divisor)
{
    int exponent = 0;
    for (; is_less(divisor, dividend); exponent++)
        divisor = multiply_add(divisor, 2, zero);
    int64_t quotient = 0;
    for (; quotient < (int64_t)1 << 62; exponent--) {
        bool fits = !is_less(dividend, divisor);
        quotient = 2 * quotient + fits;
        dividend = multiply_add(fits ? multiply_add(divisor, -1, dividend) : dividend, 2, zero);
    }
    quotient |= is_less(zero, dividend);
    return (Weight){ldexp((double)quotient, exponent + 1), ldexpf((float)quotient, exponent + 1)};
}

Weight stencil_weight(Stencil stencil, int position, int multiple)
{
    Wide coefficients[STENCIL_ORDER_LIMIT + 1] = {one}, divisor = one;
    for (int other = 0; other < stencil.count; other++) {
        if (other == position)
            continue;
        int root = 2 * (stencil.first + other) - stencil.halves;
        for (int power = stencil.order; power >= 0; power--)
            coefficients[power] = multiply_add(coefficients[power], -root,
                                               power > 0 ? coefficients[power - 1] : zero);
        divisor = multiply_add(divisor, 2 * (position - other), zero);
    }
    Wide dividend = multiply_add(coefficients[stencil.order], multiple, zero);
    for (int k = 1; k <= stencil.order; k++)
        dividend = multiply_add(dividend, 2 * k, zero);

    int dividend_sign = is_less(zero, dividend) - is_negative(dividend);
    int divisor_sign = is_negative(divisor) ? -1 : 1;
    if (dividend_sign == 0)
        return (Weight){0};
    Weight size = divide(multiply_add(dividend, dividend_sign, zero),
                         multiply_add(divisor, divisor_sign, zero));
    return dividend_sign == divisor_sign ? size : (Weight){-size.as_f64, -size.as_f32};
}
