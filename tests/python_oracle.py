"""Random expressions, and what Python itself makes of them."""

import ast
import math
import warnings


def whole(number):
    if not isinstance(number, (int, float)) or number != int(number):
        raise TypeError(number)
    return fit(int(number))


def pow2(low, high):
    low, high = whole(low), whole(high)
    return [2**i for i in range(63) if low <= 2**i <= high]


def divisors(number):
    if whole(number) < 1:
        raise ValueError(number)
    return [i for i in range(1, whole(number) + 1) if number % i == 0]


def fit(value):
    """Python's integers grow without end; ours stop at 64 bits."""
    if isinstance(value, complex):
        raise ValueError(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise OverflowError(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError(value)
    return value


FUNCTIONS = {
    "ceil": math.ceil,
    "floor": math.floor,
    "log2": math.log2,
    "sqrt": math.sqrt,
    "gcd": lambda a, b: math.gcd(whole(a), whole(b)),
    "ceil_div": lambda a, b: int(-(-a // b)),
    "range": lambda *bounds: list(range(*map(whole, bounds))),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
    "pow2": pow2,
    "divisors": divisors,
    "fit": fit,
}


class Fit(ast.NodeTransformer):
    def wrap(self, node):
        return ast.Call(ast.Name("fit", ast.Load()), [self.generic_visit(node)], [])

    visit_BinOp = visit_UnaryOp = visit_Call = wrap


def compiled(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = Fit().visit(ast.parse(text, mode="eval"))
        return compile(ast.fix_missing_locations(tree), "expression", "eval")


def evaluate(code, names):
    """The value, or None for an error."""
    try:
        return eval(code, {**FUNCTIONS, **names})
    except (ArithmeticError, TypeError, ValueError, IndexError):
        return None


NUMBERS = "0 1 2 3 4 5 8 17 64 0.5 0.1 2.0 1e3 True False 0x10 1_000".split()
LARGE = ["9007199254740993", "4611686018427387904", "9223372036854775807", "1e300"]
OPERATORS = "+ - * / // % + - * // % & | ^ < <= > >= == != and or".split()


class Maker:
    """Brackets are often left out, so that precedence is tested too."""

    def __init__(self, rng, names):
        self.rng = rng
        self.names = list(names)

    def number(self, depth):
        rng = self.rng
        if depth <= 0:
            pools = [self.names, NUMBERS, LARGE]
            return rng.choice(rng.choices(pools, [12, 10, 1])[0])

        def sub():
            return self.number(depth - rng.choice([1, 1, 2]))

        def items():
            return self.items(depth - 1)

        def chain():
            text = sub()
            for _ in range(rng.randint(1, 3)):
                text += f" {rng.choice(OPERATORS)} {sub()}"
            return text

        unary = ["abs", "ceil", "floor", "int", "round", "float", "bool", "log2"]
        binary = ["min", "max", "ceil_div", "gcd"]
        forms = [
            chain,
            *[lambda: f"({chain()})"] * 5,
            lambda: f"{rng.choice('--+~')}{sub()}",
            lambda: f"(not {sub()})",
            lambda: f"({sub()} ** {rng.choice(['2', '3', '-1', '0', '0.5'])})",
            lambda: f"({sub()} {rng.choice(['<<', '>>'])} ({sub()}) % 70)",
            lambda: f"({sub()} if {sub()} else {sub()})",
            lambda: f"({sub()} {rng.choice(['in', 'not in'])} {items()})",
            lambda: f"{rng.choice(unary)}({sub()})",
            lambda: f"{rng.choice(binary)}({sub()}, {sub()})",
            lambda: f"{rng.choice(['len', 'min', 'max', 'any', 'all'])}({items()})",
            lambda: f"({items()})[{rng.randint(-3, 3)}]",
            lambda: f"({items()} {rng.choice(['==', '<', '>='])} {items()})",
        ]
        return rng.choice(forms)()

    def items(self, depth):
        rng = self.rng

        def small():
            return rng.randint(-4, 9)

        def bound():
            return rng.choice(["", small()])

        def listed():
            count = rng.randint(0, 4)
            return "".join(f"{self.number(depth - 1)}, " for _ in range(count))

        def comprehension():
            inner = Maker(rng, [*self.names, "i", "i", "i"])
            test = rng.choice(["", f" if ({inner.number(depth - 1)})"])
            source = self.items(depth - 1)
            return f"[{inner.number(depth - 1)} for i in {source}{test}]"

        forms = [
            lambda: f"[{listed()}]",
            lambda: f"({listed()})",
            lambda: f"range({small()}, {small()}, {rng.choice([1, 2, -1, -3, 0])})",
            lambda: f"pow2({small()}, {rng.randint(0, 70)})",
            lambda: f"divisors({rng.randint(0, 400)})",
        ]
        nested = [
            comprehension,
            comprehension,
            lambda: f"({self.items(depth - 1)} + {self.items(depth - 1)})",
            lambda: f"({self.items(depth - 1)} * {rng.randint(-1, 2)})",
            lambda: f"{self.items(depth - 1)}[{bound()}:{bound()}:{bound()}]",
            lambda: f"{rng.choice(['list', 'sorted'])}({self.items(depth - 1)})",
        ]
        return rng.choice(forms + nested * (depth > 0))()
