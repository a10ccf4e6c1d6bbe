"""Defines what the sweep computes, the right answers, and how near a kernel must come to them.

Operands are small whole numbers or sixteenths, which every type holds exactly, and sums stay small enough to be exact
in any order. The answers come from plain Python, as NumPy has vector code of its own.
"""

# ruff: noqa: ANN001, ANN003, ANN201, ANN202, ANN204, RUF005
from __future__ import division

import cmath
import math
import operator

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Sequence, Tuple  # noqa: F401

# The widest vector has 64 lanes. Eigen takes four vectors at a time, then single vectors, and then single values.
LENGTH = 4 * 64 + 64 + 7
# The error allowed, relative to the answer. It is far above any rounding, since a right wheel must never be refused.
REALS = {"float32": 2e-4, "float64": 1e-7, "float16": 2e-2, "bfloat16": 5e-2}
COMPLEXES = {"complex64": 2e-4, "complex128": 1e-7}
_EXACT = ("cast", "max", "min", "maximum", "minimum", "max_pool", "argmax", "negative", "floor", "ceil", "relu")
INTEGERS = {"int%d" % bits: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)}
INTEGERS.update({"uint%d" % bits: (0, 2**bits - 1) for bits in (8, 16, 32, 64)})


class Array(object):
    def __init__(self, shape, values):
        # type: (Sequence[int], Iterable[Any]) -> None
        self.shape, self.values = list(shape), list(values)

    def rows(self):
        # type: () -> List[List[Any]]
        """Return the values, cut along the last axis."""
        width = self.shape[-1]
        return [self.values[start : start + width] for start in range(0, len(self.values), width)]

    def columns(self):
        # type: () -> List[List[Any]]
        return [self.values[index :: self.shape[-1]] for index in range(self.shape[-1])]


class Case(object):
    """A case is one operation on given operands.

    `answer` takes the operands, and `options` say more of the operation.
    """

    def __init__(self, operation, types, operands, answer, **options):
        # type: (str, Iterable[str], List[Array], Callable[..., Iterable[Any]], Any) -> None
        self.operation, self.operands, self.options = operation, operands, options
        self._types, self._answer = sorted(types), answer
        self._right = []  # type: List[Any]

    @property
    def right(self):
        # type: () -> List[Any]
        self._right = self._right or list(self._answer(*self.operands))
        return self._right

    def types(self):
        # type: () -> List[str]
        """Return the types that hold the operands and the answer."""
        if not set(self._types) & set(INTEGERS):
            return self._types
        values = set(self.right).union(*(operand.values for operand in self.operands))
        return [name for name in self._types if name not in INTEGERS or _holds(name, values)]

    def mismatch(self, name, got, slack=0.0):
        # type: (str, List[Any], float) -> Optional[str]
        """Say what is wrong with `got`, the result in the type `name`.

        `slack` is the rounding of a quantized result.
        """
        what = "%s of %s" % (self.operation, name)
        what += "".join(", %s %s" % item for item in sorted(self.options.items()))
        if len(got) != len(self.right):
            return "%s gives %d values, and should give %d" % (what, len(got), len(self.right))
        if got == self.right:
            return None
        tolerance = max(REALS.get(each, COMPLEXES.get(each, 0.0)) for each in (name, self.options.get("to", name)))
        tolerance = 0.0 if self.operation in _EXACT else tolerance
        floor = min(1.0, max(map(abs, self.right)))
        pairs = enumerate(zip(got, self.right))
        wrong = [at for at, (a, b) in pairs if not abs(a - b) <= slack + tolerance * max(abs(b), floor)]
        if not wrong:
            return None
        facts = (what, len(wrong), len(got), wrong[0], got[wrong[0]], self.right[wrong[0]])
        return "%s gives %d of %d values wrongly: number %d is %s, and should be %s" % facts


def _holds(name, values):
    # type: (str, Any) -> bool
    return INTEGERS[name][0] <= min(values) and max(values) <= INTEGERS[name][1] and all(x == int(x) for x in values)


def numbers(shape, low, high, unit=1, seed=1):
    # type: (Sequence[int], int, int, float, int) -> Array
    """Return multiples of `unit`, from `low` to `high` of them, in an order that is the same in every Python."""
    size, state, values = 1, 12345 * seed, []
    for extent in shape:
        size *= extent
    for _ in range(size):
        state = state * 48271 % 2147483647
        values.append((low + state % (high - low + 1)) * unit)
    return Array(shape, values)


def _complexes(shape, bound, unit, seed):
    # type: (Sequence[int], int, float, int) -> Array
    real, imaginary = (numbers(shape, -bound, bound, unit, seed + more).values for more in (0, 10))
    return Array(shape, map(complex, real, imaginary))


def _each(function):
    # type: (Callable[..., Any]) -> Callable[..., Iterable[Any]]
    return lambda *operands: map(function, *(operand.values for operand in operands))


# Each function, with the lowest and highest operand in sixteenths.
_FUNCTIONS = {
    "abs": (abs, -64, 64),
    "negative": (operator.neg, -64, 64),
    "square": (lambda x: x * x, -64, 64),
    "floor": (math.floor, -64, 64),
    "ceil": (math.ceil, -64, 64),
    "relu": (lambda x: max(x, 0), -64, 64),
    "sqrt": (math.sqrt, 1, 127),
    "rsqrt": (lambda x: x**-0.5, 4, 127),
    "exp": (math.exp, -48, 32),
    "expm1": (math.expm1, -48, 32),
    "log": (math.log, 4, 127),
    "log1p": (math.log1p, -8, 127),
    "sin": (math.sin, -127, 127),
    "cos": (math.cos, -127, 127),
    "atan": (math.atan, -64, 64),
    "tanh": (math.tanh, -64, 64),
    "sigmoid": (lambda x: 1 / (1 + math.exp(-x)), -96, 96),
    "erf": (math.erf, -48, 48),
}  # type: Dict[str, Tuple[Callable[[Any], Any], int, int]]
_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "maximum": max,
    "minimum": min,
}  # type: Dict[str, Callable[[Any, Any], Any]]
# For signed integers, for all integers, and for the upper half of uint8.
_SPANS = ((-11, 11), (0, 11), (0, 255))


def _elementwise():
    # type: () -> Iterator[Case]
    for name, (function, low, high) in sorted(_FUNCTIONS.items()):
        yield Case(name, REALS, [numbers([LENGTH], low, high, 1 / 16)], _each(function))
        if name in ("abs", "negative", "square", "relu"):
            yield Case(name, INTEGERS, [numbers([LENGTH], -11, 11)], _each(function))
    fractions = [numbers([LENGTH], -64, 64, 1 / 16), numbers([LENGTH], 8, 64, 1 / 16, 2)]
    complexes = [_complexes([LENGTH], 32, 1 / 16, seed) for seed in (1, 2)]
    wholes = [[numbers([LENGTH], low, high, seed=seed) for seed in (1, 2)] for low, high in _SPANS]
    for name, combine in sorted(_OPERATORS.items()):
        yield Case(name, REALS, fractions, _each(combine))
        for operands in wholes:
            yield Case(name, INTEGERS, operands, _each(combine))
    yield Case("divide", REALS, fractions, _each(operator.truediv))
    for name in ("add", "multiply"):
        yield Case(name, COMPLEXES, complexes, _each(_OPERATORS[name]))
    yield Case("abs", COMPLEXES, complexes[:1], _each(abs))
    yield Case("exp", COMPLEXES, complexes[:1], _each(cmath.exp))


def _casts():
    # type: () -> Iterator[Case]
    signed, unsigned = numbers([LENGTH], -127, 127), numbers([LENGTH], 0, 255)
    quarters = numbers([LENGTH], -127, 127, 1 / 4)
    for to in sorted(REALS) + sorted(COMPLEXES):
        yield Case("cast", REALS, [quarters], _each(float), to=to)
        for operand in (signed, unsigned):
            yield Case("cast", INTEGERS, [operand], _each(float), to=to)
    for to, (low, _) in sorted(INTEGERS.items()):
        yield Case("cast", REALS, [quarters if low else unsigned], _each(int), to=to)
        yield Case("cast", INTEGERS, [signed if low else unsigned], _each(int), to=to)
    yield Case("cast", list(REALS) + list(INTEGERS), [numbers([LENGTH], 0, 2)], _each(bool), to="bool")


def _softmax(matrix):
    # type: (Array) -> List[float]
    powers = [[math.exp(x) for x in row] for row in matrix.rows()]
    return [x / total for row, total in zip(powers, map(sum, powers)) for x in row]


def _along(function, axis):
    # type: (Callable[[List[Any]], Any], int) -> Callable[[Array], Iterable[Any]]
    return lambda array: map(function, array.rows() if axis == len(array.shape) - 1 else array.columns())


def _reductions():
    # type: () -> Iterator[Case]
    everything = list(REALS) + list(INTEGERS)
    vector, matrix = numbers([LENGTH], -3, 3), numbers([67, 135], -3, 3)
    for array, axis in ((vector, 0), (matrix, 0), (matrix, 1)):
        yield Case("sum", everything + list(COMPLEXES), [array], _along(sum, axis), axis=axis)
        yield Case("mean", REALS, [array], _along(lambda line: sum(line) / len(line), axis), axis=axis)
    # Each row has its greatest value in other lanes than the last, and its least too.
    peaks = numbers([67, 135], 40, 60)
    for row in range(67):
        peaks.values[row * 135 + 2 * row + row // 32 % 2] = 61 + row
        peaks.values[row * 135 + (2 * row + row // 32 % 2 + 3) % 135] = row % 40
    for axis in (0, 1):
        yield Case("max", everything, [peaks], _along(max, axis), axis=axis)
        yield Case("min", everything, [peaks], _along(min, axis), axis=axis)
    yield Case("argmax", everything, [peaks], _along(lambda row: row.index(max(row)), 1), axis=1)
    yield Case("softmax", REALS, [numbers([5, 67], -32, 32, 1 / 16)], _softmax)


def _product(left, right):
    # type: (Array, Array) -> List[Any]
    columns = right.columns()
    return [sum(map(operator.mul, row, column)) for row in left.rows() for column in columns]


def _windows(image, size, stride):
    # type: (Array, int, int) -> List[List[List[Any]]]
    """Return each window's pixels. The image is square, and has its channels last."""
    pixels, width = image.rows(), image.shape[2]
    corners = range(0, width - size + 1, stride)
    cells = [y * width + x for y in range(size) for x in range(size)]
    return [[pixels[top * width + left + cell] for cell in cells] for top in corners for left in corners]


def _convolution(image, filters):
    # type: (Array, Array) -> List[Any]
    patches = [[x for pixel in window for x in pixel] for window in _windows(image, filters.shape[0], 1)]
    return _product(Array([len(patches), len(patches[0])], (x for patch in patches for x in patch)), filters)


def _depthwise(image, filters):
    # type: (Array, Array) -> List[Any]
    weights = [filters.values[channel :: image.shape[-1]] for channel in range(image.shape[-1])]
    windows = _windows(image, filters.shape[0], 1)
    return [sum(map(operator.mul, *pair)) for window in windows for pair in zip(zip(*window), weights)]


def _pooled(function):
    # type: (Callable[[Any], Any]) -> Callable[[Array], List[Any]]
    return lambda image: [function(channel) for window in _windows(image, 2, 2) for channel in zip(*window)]


def _layers():
    # type: () -> Iterator[Case]
    """Filters have the axes height, width, input and output. Strides are 1, pools are 2 by 2, and nothing is padded."""
    weights = numbers([67, 71], -1, 1, seed=2)
    for rows in (1, 19):  # a product with a vector has kernels of its own
        yield Case("matmul", list(REALS) + ["int32", "int64"], [numbers([rows, 67], -3, 3), weights], _product)
    yield Case("matmul", COMPLEXES, [_complexes([9, 35], 3, 1, 1), _complexes([35, 19], 3, 1, 2)], _product)
    for size in (1, 3):
        operands = [numbers([1, 5, 5, 19], -3, 3), numbers([size, size, 19, 35], -1, 1, seed=2)]
        yield Case("conv2d", list(REALS) + ["int32"], operands, _convolution)
    image = numbers([1, 6, 6, 71], -7, 7)
    yield Case("depthwise_conv2d", REALS, [image, numbers([3, 3, 71, 1], -1, 1, seed=2)], _depthwise)
    yield Case("max_pool", list(REALS) + list(INTEGERS), [image], _pooled(max))
    yield Case("avg_pool", REALS, [image], _pooled(lambda values: sum(values) / 4))


def common_cases():
    # type: () -> List[Case]
    """Return the cases for both TensorFlow and Lite. Each adds its own way of quantizing."""
    return [case for group in (_casts, _elementwise, _reductions, _layers) for case in group()]


def flat(value):
    # type: (Any) -> List[Any]
    """Return the numbers of a result. NumPy leaves a bfloat16 as an object, and a quantized number as a tuple."""
    values = [value.tolist() if hasattr(value, "tolist") else value]
    while values and isinstance(values[0], (list, tuple)):
        values = [item for part in values for item in part]
    return values if not values or isinstance(values[0], (int, float, complex)) else [float(x) for x in values]
