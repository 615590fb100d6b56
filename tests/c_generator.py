"""Writes seeded random C functions that have no undefined behaviour.

Every integer expression carries the interval of its values. That is how subscripts stay inside
their arrays, divisors away from zero and signed arithmetic from overflow. Expressions are pure;
side effects appear only in statements whose order C fixes. c_driver.h makes the arguments.
"""

import random
from dataclasses import dataclass

INTEGERS = {
    "_Bool": (0, 1),
    "signed char": (-(2**7), 2**7 - 1),
    "unsigned char": (0, 2**8 - 1),
    "short": (-(2**15), 2**15 - 1),
    "unsigned short": (0, 2**16 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long": (-(2**63), 2**63 - 1),
    "unsigned long": (0, 2**64 - 1),
}
REALS = ["float", "double"]
RANKS = ["int", "unsigned", "long", "unsigned long", *REALS]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]

ORIGINAL_MARKER = "/* the original body */"
PRELUDE = """#include <math.h>
#include <stdlib.h>

extern int original_runs;
extern double global[32];
void record(long value);
static const short primes[8] = {2, -3, 5, -7, 11, 13, -17, 19};
"""
PARAMETERS = (
    "int n, int m, int k, double p, double *x, double y[], float *flat, double A[][m + 16], "
    "int small[32], unsigned *restrict u, signed char bytes[32], const long *wide"
)


@dataclass(frozen=True)
class Value:
    text: str
    type: str
    low: int = 0
    high: int = 0

    def __str__(self):
        return self.text

    @property
    def is_real(self):
        return self.type in REALS


@dataclass(frozen=True)
class Array:
    name: str
    type: str
    shape: tuple = ((0, 31),)  # the least and greatest subscript of each dimension
    limit: int = 0  # if set, no element's magnitude reaches it
    is_const: bool = False


def any_value(text, kind):
    return Value(text, kind, *INTEGERS.get(kind, (0, 0)))


def constant(number):
    return Value(f"({number})" if number < 0 else str(number), "int", number, number)


def fits(kind, low, high):
    return INTEGERS[kind][0] <= low and high <= INTEGERS[kind][1]


def converted(value, kind):
    """`value` as C converts it to `kind` without a cast."""
    if kind.startswith("unsigned") and value.high < 0:
        modulus = INTEGERS[kind][1] + 1
        value = Value(value.text, kind, value.low + modulus, value.high + modulus)
    if kind in REALS or value.is_real or not fits(kind, value.low, value.high):
        return any_value(value.text, kind)
    return Value(value.text, kind, value.low, value.high)


def convertible(value, kind):
    """`value`, guarded if its conversion to `kind` could be undefined."""
    if not value.is_real or kind in (*REALS, "_Bool"):
        return value
    low = -100 if INTEGERS[kind][0] else 0
    return Value(f"({value} > {low} && {value} < 100 ? {value} : 1)", value.type)


def cast(value, kind):
    if value.type == kind:
        return value
    return converted(Value(f"(({kind}){convertible(value, kind)})", *parts(value)), kind)


def parts(value):
    return value.type, value.low, value.high


def common_type(*values):
    return RANKS[max(RANKS.index(v.type) if v.type in RANKS else 0 for v in values)]


def exact(left, operator, right):
    """`left operator right`, or None if that could be undefined."""
    kind = common_type(left) if operator in ("<<", ">>") else common_type(left, right)
    text = f"({left} {operator} {right})"
    if kind in REALS:
        return Value(text, kind)
    a, b = converted(left, kind), converted(right, kind)
    least = INTEGERS[kind][0]
    size = max(-a.low, a.high)
    if operator in "/%" and (b.low <= 0 <= b.high or (a.low == least and b.low <= -1 <= b.high)):
        return None
    if operator == "<<" and a.low < 0:
        return None
    if operator == "+":
        ends = [a.low + b.low, a.high + b.high]
    elif operator == "-":
        ends = [a.low - b.high, a.high - b.low]
    elif operator == "*":
        ends = [i * j for i in (a.low, a.high) for j in (b.low, b.high)]
    elif operator == "/":
        size //= min(abs(b.low), abs(b.high))
        ends = [0 if a.low >= 0 and b.low > 0 else -size, size]
    elif operator == "%":
        most = max(-b.low, b.high) - 1
        ends = [0 if a.low >= 0 else -most, most]
    elif operator == "<<":
        ends = [0, a.high << b.high]
    elif operator == ">>":
        ends = [min(a.low, 0), max(a.high, 0)]
    elif operator == "&" and b.low >= 0:
        ends = [0, b.high]
    else:
        ends = list(INTEGERS[kind])
    if fits(kind, min(ends), max(ends)):
        return Value(text, kind, min(ends), max(ends))
    return None if least else any_value(text, kind)


def binary(left, operator, right):
    """`left operator right`, in an unsigned type if it could overflow."""
    unsigned = "unsigned long" if "long" in common_type(left, right) else "unsigned"
    return exact(left, operator, right) or exact(cast(left, unsigned), operator, right)


def indented(lines):
    return [f"    {line}" for line in lines]


class Expressions:
    """Pure expressions over the variables in scope."""

    def __init__(self, chance, sizes, arrays):
        self.chance = chance
        self.pick = chance.choice
        self.sizes = sizes  # small integers that never change
        self.arrays = arrays
        self.counters = []  # of the loops around
        self.scalars = []  # which may be assigned any value
        self.readable = []

    def sometimes(self, probability):
        return self.chance.random() < probability

    def between(self, low, high):
        return self.chance.randint(low, high)

    def counter(self):
        if self.counters and self.sometimes(0.9):
            return self.counters[-1] if self.sometimes(0.6) else self.pick(self.counters)
        return self.pick([*self.sizes, constant(self.between(0, 3))])

    def subscript(self, low, high):
        index, form = self.counter(), self.between(0, 19)
        if form < 4:
            index = binary(index, self.pick("+-"), constant(self.between(1, 3)))
        elif form < 6:
            index = binary(index, self.pick("+-*"), self.pick([self.counter(), *self.sizes]))
        elif form < 8:
            index = binary(index, self.pick("*/%"), constant(self.pick([2, 3, -2])))
        elif form == 8:
            index = binary(self.integer(1), "%", constant(7))
        if index.low < low and index.high - index.low <= high - low:
            index = binary(index, "+", constant(low - index.low))
        if index.low < low or index.high > high:
            index = binary(index, "&", constant(7))
        return index

    def element(self, array):
        if array.name == "flat" and self.sometimes(0.8):
            row, column = (self.counters * 2)[-2:] or self.sizes[:2]
            text = f"flat[{cast(row, 'int')} * m + {cast(column, 'int')}]"
        elif len(array.shape) == 1 and self.sometimes(0.1):
            text = f"(*({array.name} + {self.subscript(*array.shape[0])}))"
        else:
            text = array.name + "".join(f"[{self.subscript(*ends)}]" for ends in array.shape)
        if array.limit:
            return Value(text, array.type, -array.limit, array.limit)
        return any_value(text, array.type)

    def variable(self, is_real):
        arrays = [array for array in self.arrays if (array.type in REALS) == is_real]
        scalars = [s for s in self.scalars + self.readable if s.is_real == is_real]
        if scalars and self.sometimes(0.4):
            return self.pick(scalars)
        return self.element(self.pick(arrays))

    def integer_leaf(self):
        form = self.between(0, 9)
        if form < 2:
            return constant(self.between(-9, 20))
        if form == 2:
            number, suffix, kind = self.pick(
                [
                    (3, "u", "unsigned"),
                    (2654435761, "u", "unsigned"),
                    (2147483647, "", "int"),
                    (5000000000, "", "long"),
                    (7, "L", "long"),
                    (2**63 + 5, "UL", "unsigned long"),
                ]
            )
            return Value(f"{number}{suffix}", kind, number, number)
        return self.counter() if form < 5 else self.variable(is_real=False)

    def right_operand(self, operator, depth):
        """An integer that is safe on the right of `operator`."""
        value = self.integer(depth)
        if operator in ("<<", ">>"):
            return self.pick([binary(value, "&", constant(15)), constant(self.between(0, 31))])
        if operator in "/%":
            positive = binary(binary(value, "&", constant(7)), "+", constant(1))
            return self.pick([positive, constant(self.pick([2, 3, 8, -2, -5]))])
        return value

    def integer(self, depth):
        form = self.between(0, 13) if depth else 0
        if form < 2:
            return self.integer_leaf()
        if form == 2:
            return cast(self.number(depth - 1), self.pick(list(INTEGERS)))
        if form == 3:
            return self.condition(depth - 1)
        left = self.integer(depth - 1)
        if form == 4:
            return self.choice(left, self.integer(depth - 1))
        if form == 5:
            negated = exact(constant(0), "-", left)
            if negated and self.sometimes(0.6):
                return Value(f"(-{left})", *parts(negated))
            return any_value(f"(~{left})", common_type(left))
        if form == 6:
            divisor = self.pick(self.sizes + self.counters)
            dividend = cast(left, "short")
            text = f"({divisor} ? {dividend} {self.pick('/%')} {divisor} : 0)"
            return any_value(text, common_type(dividend, divisor))
        operator = self.pick([*"++--**//%%&|^", "<<", ">>"])
        return binary(left, operator, self.right_operand(operator, depth - 1))

    def real(self, depth):
        form = self.between(0, 11) if depth else self.between(0, 3)
        if form == 0:
            literal = self.pick(["0.1", "0.7", "1.0", "2.0", "0.5", "3.25", "1e-3"])
            return self.pick([Value(literal, "double"), Value(f"{literal}f", "float")])
        if form < 4:
            return self.variable(is_real=True)
        left = self.real(depth - 1)
        if form == 4:
            return self.pick([cast(left, "float"), Value(f"(-{left})", left.type)])
        if form == 5:
            return self.choice(left, self.number(depth - 1))
        if form == 6:
            # Only functions that round correctly, since a compiler may fold them.
            f = self.pick(["", "f"])
            calls = [f"{name}{f}({left})" for name in ("fabs", "floor", "ceil", "trunc")]
            calls += [f"sqrt{f}(fabs{f}({left}))", f"fmax{f}({left}, 0.5)", f"fmin{f}(2, {left})"]
            return Value(self.pick(calls), "float" if f else "double")
        operands = [left, self.number(depth - 1)]
        self.chance.shuffle(operands)
        return exact(operands[0], self.pick("++--**/"), operands[1])

    def number(self, depth):
        return self.real(depth) if self.sometimes(0.6) else self.integer(depth)

    def choice(self, first, second):
        kind = common_type(first, second)
        a, b = converted(first, kind), converted(second, kind)
        text = f"({self.condition(0)} ? {a} : {b})"
        return Value(text, kind, min(a.low, b.low), max(a.high, b.high))

    def condition(self, depth):
        form = self.between(0, 5) if depth else self.between(0, 2)
        if form == 0:
            other = self.pick([self.counter(), *self.sizes, constant(2)])
            text = f"({self.counter()} {self.pick(COMPARISONS)} {other})"
        elif form < 3:
            text = f"({self.number(depth)} {self.pick(COMPARISONS)} {self.number(0)})"
        elif form == 3:
            text = f"(!{self.number(depth - 1)})"
        else:
            operator = self.pick(["&&", "||"])
            text = f"({self.condition(depth - 1)} {operator} {self.condition(depth - 1)})"
        return Value(text, "int", 0, 1)


class Body(Expressions):
    """The statements of one function. Each method returns lines."""

    def __init__(self, chance, sizes, arrays, result, helpers=()):
        super().__init__(chance, sizes, arrays)
        self.result = result
        self.helpers = helpers
        self.free_counters = ["l", "j", "i"]
        self.jumps = []  # the jump statements that are allowed here
        self.may_return = True
        self.is_plain = self.sometimes(0.35)  # just loops and assignments, which steps can change
        self.name_count = 0

    def fresh(self, prefix):
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def declaration(self):
        kind = self.pick([*INTEGERS, *REALS * 4])
        value = convertible(self.number(1), kind)
        self.scalars.append(any_value(self.fresh("v"), kind))
        return [f"{kind} {self.scalars[-1]} = {value};"]

    def assignment(self):
        array = self.pick([array for array in self.arrays if not array.is_const])
        target = self.element(array)
        if self.sometimes(0.25):
            target = self.pick(self.scalars)
        elif array.limit:
            return [f"{target} = {binary(self.integer(2), '%', constant(array.limit))};"]
        if target.is_real:
            return [f"{target} {self.pick(['', '', '+', '+', '-', '*'])}= {self.number(2)};"]
        operator = self.pick([*"++-*/%&|^", "<<", ">>"])
        operand = self.right_operand(operator, 1)
        if self.sometimes(0.6) and exact(target, operator, operand):
            return [f"{target} {operator}= {operand};"]
        return [f"{target} = {convertible(self.number(2), target.type)};"]

    def side_effect(self):
        scalar, test = self.pick(self.scalars), self.condition(1)
        store = f"({scalar} = {convertible(self.number(1), scalar.type)})"
        target = f"x[{self.counter()}]"
        count = self.pick(["ticks++", "++ticks", "ticks--", "(ticks += 3)"])
        forms = [
            f"{target} = {store};",
            f"{target} = {test} {self.pick(['&&', '||'])} {store} > 1;",
            f"{target} += {test} ? {count} : {store};",
            f"{target} = ({count}, {store}, ticks);",
            f"x[{count} & 7] += 1.5;",
            f"if ({test} && {count} % 2) {target} = ticks;",
            f"total += {cast(self.integer(2), 'int')};",
        ]
        return [self.pick(forms)]

    def block(self, depth, jumps=(), counter=None):
        outer = self.scalars, self.jumps, self.counters
        self.scalars, self.jumps = list(self.scalars), [*self.jumps, *jumps]
        self.counters = self.counters + ([counter] if counter else [])
        lines = self.declaration() if self.sometimes(0.2) else []
        for _ in range(self.pick([1, 1, 2, 2, 3])):
            lines += self.statement(depth - 1)
        self.scalars, self.jumps, self.counters = outer
        return indented(lines)

    def loop_body(self, depth, counter):
        return self.block(depth, ["break;", "continue;"], counter)

    def bounds(self):
        signed = [counter for counter in self.counters if counter.type == "int"]
        low = self.pick([*map(constant, [0, 0, 0, 0, 1, 2, -3]), self.sizes[-1], *signed])
        high = self.pick([*self.sizes[:2] * 3, self.sizes[-1], constant(5), *signed])
        if self.sometimes(0.25):
            high = binary(high, self.pick("+-/"), constant(2))
        if self.sometimes(0.05):
            high = binary(cast(self.variable(is_real=False), "short"), "%", constant(6))
        return low, high

    def for_loop(self, depth):
        low, high = self.bounds()
        kinds = ["int", "int", "long", "short"]
        is_upward, step = self.sometimes(0.7), self.pick([1, 1, 1, 1, 2, 3])
        if is_upward and min(low.low, high.low) >= 0:
            kinds += ["unsigned", "unsigned long", "unsigned char"]
        is_reused = self.free_counters and self.sometimes(0.5)
        name = self.free_counters.pop() if is_reused else self.fresh("i")
        kind = "int" if is_reused else self.pick(kinds)
        sign, start, test = "+", low, f"{name} {self.pick(['<', '<', '<='])} {high}"
        if not is_upward:
            sign, start, test = "-", high, f"{name} {self.pick(['>', '>='])} {low}"
        advances = [f"{name} {sign}= {step}", f"{name} = {name} {sign} {step}"]
        if step == 1:
            advances = [f"{name}{sign * 2}", f"{sign * 2}{name}", *advances]
        declared = name if is_reused else f"{kind} {name}"
        lines = [f"for ({declared} = {start}; {test}; {self.pick(advances)}) {{"]
        lines += [*self.loop_body(depth, Value(name, kind, low.low, max(low.low, high.high))), "}"]
        if is_reused:
            self.free_counters.append(name)
            if self.sometimes(0.3):
                lines.append(f"total += {self.pick('ijl')};")
        return lines

    def other_loop(self, depth):
        name, size = self.fresh("w"), self.pick(self.sizes)
        counter, form = Value(name, "int", 0, 9), self.between(0, 3)
        if form == 0:
            head, tail = f"while ({name}++ < {size} && {self.condition(0)}) {{", "}"
        elif form == 1:
            head, tail = "do {", f"}} while (++{name} < {size});"
        elif form == 2:
            head, tail = f"for ({name} = 1; {name} <= {size}; {name} *= 2) {{", "}"
        else:
            label = self.fresh("again")
            again = f"if (++{name} < {size}) goto {label};"
            return [f"int {name} = 0;", f"{label}: {{", *self.block(depth, (), counter), "}", again]
        return [f"int {name} = 0;", head, *self.loop_body(depth, counter), tail]

    def branch(self, depth):
        lines = [f"if ({self.condition(1)}) {{", *self.block(depth)]
        if self.sometimes(0.4):
            lines += ["} else {", *self.block(depth)]
        return [*lines, "}"]

    def switch(self, depth):
        lines = [f"switch ({self.integer(1)} % 4) {{"]
        for label in self.chance.sample(["case 0", "case 1", "case 2", "case -1", "default"], 3):
            lines += [f"{label}: {{", *self.block(min(depth, 1), ["break;"]), "}"]
            lines += ["break;"] if self.sometimes(0.6) else []
        return [*lines, "}"]

    def labelled(self, depth):
        label = self.fresh("skip")
        return ["{", *self.block(depth + 1, [f"goto {label};"] * 2), "}", f"{label}:;"]

    def leave(self):
        if self.result == "void":
            return "return;"
        return f"return {convertible(self.number(1), self.result)};"

    def jump(self):
        jumps = self.jumps * 2 + ([self.leave()] if self.may_return else [])
        return [f"if ({self.condition(1)}) {self.pick(jumps)}"] if jumps else self.assignment()

    def call(self):
        if not self.helpers:
            return [f"record({cast(self.integer(1), 'long')});"]
        pointers = [
            self.pick(["x", "y", f"x + {self.subscript(-9, 9)}", f"&y[{self.subscript(0, 9)}]"])
            for _ in range(2)
        ]
        if self.sometimes(0.2):
            pointers[1] = f"A[{self.subscript(0, 15)}]"
        sizes = f"{self.pick('nm')}, {self.pick('nm3')}, {self.pick(['k', '1', '2', '-1'])}"
        call = f"{self.pick(self.helpers)}({sizes}, {self.real(1)}, {', '.join(pointers)})"
        return [self.pick([f"{call};", f"y[{self.subscript(0, 9)}] = {call};"])]

    def statement(self, depth):
        if depth > 0 and self.sometimes(0.55):
            others = [self.other_loop, self.branch, self.branch, self.switch, self.labelled]
            is_for = self.is_plain or self.sometimes(0.5)
            return self.for_loop(depth) if is_for else self.pick(others)(depth)
        if self.is_plain or self.sometimes(0.55):
            return self.assignment()
        return self.pick([self.side_effect, self.side_effect, self.jump, self.jump, self.call])()

    def temporary(self):
        """Declares and fills an array `t`. Returns those lines, and the ones that release it."""
        kind = self.pick(["double", "float", "unsigned short"])
        fill = f"for (i = 0; i < n + 16; i++) t[i] = {convertible(self.number(1), kind)};"
        self.arrays.append(Array("t", kind, ((0, 15),)))
        lines = self.pick(
            [
                [f"{kind} t[16] = {{1, 2, 3}};"],
                [f"{kind} t[n + 16];", fill],
                [f"{kind} *t = malloc((n + 16) * sizeof *t);", fill],
                [f"{kind} *t = calloc(n + 16, sizeof({kind}));"],
            ]
        )
        self.may_return = "alloc" not in lines[0]
        return lines, [] if self.may_return else ["free(t);"]

    def whole(self, depth):
        lines = ["int i = 0, j = 0, l = 0;", "unsigned ticks = 0;", "long total = 0;"]
        self.readable += [Value("p", "double"), any_value("ticks", "unsigned")]
        for _ in range(self.between(1, 3)):
            lines += self.declaration()
        opening, closing = self.temporary() if self.sometimes(0.35) else ([], [])
        lines += opening + self.for_loop(depth)
        for _ in range(self.between(0, depth)):
            lines += self.statement(depth)
        for position, value in enumerate(["total", "ticks", *self.scalars]):
            lines += [f"x[{20 + position}] = {value};"] if self.sometimes(0.7) else []
        lines += [f"x[19] = t[{self.between(0, 7)}];", *closing] if opening else []
        self.arrays = [array for array in self.arrays if array.name != "t"]
        return indented([*lines, self.leave()])


SIZES = [Value("n", "int", 0, 8), Value("m", "int", 0, 8), Value("k", "int", -4, 4)]
PRIMES = Array("primes", "short", ((0, 7),), is_const=True)


def helper(chance, name):
    arrays = [Array("x", "double", ((-32, 32),))] * 2
    arrays += [Array("from", "double", ((0, 15),), is_const=True), PRIMES]
    result = chance.choice(["double", "float", "int"])
    head = f"static {result} {name}(int n, int m, int k, double p, double *x, const double *from)"
    return [head, "{", *Body(chance, SIZES, arrays, result).whole(1), "}", ""]


def function(seed):
    """Returns the result type and the text of the function `f<seed>`, with its helpers."""
    chance = random.Random(seed)
    helpers = [f"helper{seed}_{number}" for number in range(chance.choice([0, 0, 1, 2]))]
    optional = [
        Array("y", "double"),
        Array("flat", "float", ((-64, 64),)),
        Array("A", "double", ((0, 31), (0, 15))),
        Array("global", "double"),
        Array("u", "unsigned", ((-64, 64),)),
        Array("bytes", "signed char"),
        Array("wide", "long", is_const=True),
        PRIMES,
    ]
    arrays = [Array("x", "double", ((-64, 64),)), Array("small", "int", limit=1000)]
    arrays += chance.sample(optional, chance.randint(1, 5))
    result = chance.choice(["void", "void", "double", "float", "int", "unsigned char", "long"])
    body = Body(chance, SIZES, arrays, result, helpers).whole(chance.choice([2, 2, 3]))
    text = "\n".join(body)
    lines = [line for name in helpers if name in text for line in helper(chance, name)]
    lines += [f"{result} f{seed}({PARAMETERS})", "{", body[0], f"    {ORIGINAL_MARKER}", *body[1:]]
    return result, "\n".join([*lines, "}", ""])
