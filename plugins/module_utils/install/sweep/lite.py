"""Runs the sweep's cases on Lite's kernels, each as a model of one operator."""

# ruff: noqa: ANN001, ANN201, ANN202, RUF005, RUF046
from __future__ import division

import math

from .cases import LENGTH, Case, common_cases, flat, numbers
from .lite_model import TYPES, Tensor, model_of

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Tuple  # noqa: F401

    from .cases import Array  # noqa: F401

_NONE = (0, {})  # type: Tuple[int, Dict[int, Any]]
_VALID, _ONE, _TWO = ("b", 1), ("i", 1), ("i", 2)
_POOL = (5, {0: _VALID, 1: _TWO, 2: _TWO, 3: _TWO, 4: _TWO})
# Each operator's code, its options, and the types that it is swept in. A `q` marks a quantized type.
_OPERATORS = {
    "abs": (101, _NONE, "float32"),
    "negative": (59, _NONE, "float32 int32 int64"),
    "square": (92, _NONE, "float32"),
    "floor": (8, _NONE, "float32"),
    "ceil": (104, _NONE, "float32"),
    "relu": (19, _NONE, "float32 qint8 quint8"),
    "sqrt": (75, _NONE, "float32"),
    "rsqrt": (76, _NONE, "float32"),
    "exp": (47, _NONE, "float32"),
    "log": (73, _NONE, "float32"),
    "sin": (66, _NONE, "float32"),
    "cos": (108, _NONE, "float32"),
    "tanh": (28, _NONE, "float32 qint8 quint8 qint16"),
    "sigmoid": (14, _NONE, "float32 qint8 quint8 qint16"),
    "add": (0, (11, {}), "float32 int32 qint8 quint8"),
    "subtract": (41, (28, {}), "float32 int32 qint8 quint8"),
    "multiply": (18, (21, {}), "float32 int32 qint8 quint8"),
    "divide": (42, (29, {}), "float32"),
    "maximum": (55, _NONE, "float32 int8 uint8 int32 int64"),
    "minimum": (57, _NONE, "float32 int8 uint8 int32 int64"),
    "cast": (53, _NONE, "float32 uint8 int16 int32 int64"),
    "sum": (74, (27, {}), "float32 int32 int64"),
    "mean": (40, (27, {}), "float32 qint8 quint8"),
    "max": (82, (27, {}), "float32 int32 int64 qint8 quint8"),
    "min": (89, (27, {}), "float32 int32 int64 qint8 quint8"),
    "argmax": (56, (40, {0: ("b", 2)}), "float32 int8 uint8 int32"),
    "softmax": (25, (9, {0: ("f", 1.0)}), "float32 qint8 quint8"),
    "matmul": (9, (8, {}), "float32 qint8 quint8"),
    "conv2d": (3, (1, {0: _VALID, 1: _ONE, 2: _ONE}), "float32 qint8 quint8"),
    "depthwise_conv2d": (4, (2, {0: _VALID, 1: _ONE, 2: _ONE, 3: _ONE}), "float32 qint8 quint8"),
    "max_pool": (17, _POOL, "float32 qint8 quint8 qint16"),
    "avg_pool": (1, _POOL, "float32 qint8 quint8 qint16"),
    "quantize": (114, _NONE, "qint8 quint8 qint16"),
    "dequantize": (6, _NONE, "qint8 quint8 qint16"),
}  # type: Dict[str, Tuple[int, Tuple[int, Dict[int, Any]], str]]
_WEIGHTED = ("matmul", "conv2d", "depthwise_conv2d")
_KEEPS_SCALE = ("relu", "max", "min", "max_pool", "avg_pool")
_ZERO = {"qint8": 0, "quint8": 128, "qint16": 0}


def results(module):
    # type: (Any) -> Iterator[Tuple[str, str, Optional[str]]]
    """Yield the operation, the type and what is wrong, for each case that this release has a kernel for."""
    # XNNPACK takes over many operators. Lite's own kernels serve the models that it declines.
    own = getattr(getattr(module, "OpResolverType", None), "BUILTIN_WITHOUT_DEFAULT_DELEGATES", None)
    ways = [{}] + ([{"experimental_op_resolver_type": own}] if own else [])  # type: List[Dict[str, Any]]
    reals = [numbers([LENGTH], -127, 127, 1 / 16)]
    quantizing = [Case(name, ["float32"], reals, lambda x: x.values) for name in ("quantize", "dequantize")]
    for case in quantizing + common_cases():
        if case.operation not in _OPERATORS or case.options.get("to", "float32") not in TYPES:
            continue
        code, options, names = _OPERATORS[case.operation]
        possible = case.types()
        for name in (name for name in names.split() if ("float32" if name in _ZERO else name) in possible):
            inputs, output = _inputs(case, name), _output(case, name)
            model = model_of(code, options, inputs, output)
            scale, zero = output.quantization or (1, 0)
            for way in ways:
                got = _evaluate(module.Interpreter, dict(way, model_content=model), case.operands, inputs)
                if got is not None:
                    # The 16-bit functions are interpolated from a table.
                    slack = max(2 * scale, 1 / 256) if output.quantization else 0.0
                    yield case.operation, name, case.mismatch(name, [(x - zero) * scale for x in got], slack)


def _tensor(name, shape, values):
    # type: (str, List[int], List[Any]) -> Tensor
    """A quantized tensor gets the smallest power of two as its scale that lets it hold the values."""
    if name not in _ZERO:
        return Tensor(name, shape)
    steps = 32767 if name == "qint16" else 127
    return Tensor(name[1:], shape, (2.0 ** math.ceil(math.log(max(map(abs, values)) / steps, 2)), _ZERO[name]))


def _stored(tensor, values):
    # type: (Tensor, List[Any]) -> List[Any]
    if tensor.quantization is None:
        return values
    return [int(round(x / tensor.quantization[0])) + tensor.quantization[1] for x in values]


def _inputs(case, name):
    # type: (Case, str) -> List[Tensor]
    name = "float32" if case.operation == "quantize" else name
    inputs = [_tensor(name, array.shape, array.values) for array in case.operands]
    if "axis" in case.options:
        inputs.append(Tensor("int32", [1], values=[case.options["axis"]]))
    if case.operation in _WEIGHTED:
        # XNNPACK takes only constant weights. Lite has their output axis first, but for a depthwise filter last.
        (given, weights), array = inputs, case.operands[1]
        if case.operation == "depthwise_conv2d":
            weights.shape, values = [1] + array.shape[:3], array.values
        else:
            weights.shape, values = array.shape[-1:] + array.shape[:-1], flat(array.columns())
        weights.values, count = _stored(weights, values), _shape(case)[-1]
        if given.quantization and weights.quantization:
            inputs.append(Tensor("int32", [count], (given.quantization[0] * weights.quantization[0], 0), [0] * count))
        else:
            inputs.append(Tensor(name, [count], values=[0] * count))
    return inputs


def _shape(case):
    # type: (Case) -> List[int]
    """Return the shape of the case's result."""
    shape, weights = case.operands[0].shape, case.operands[-1].shape
    if "axis" in case.options:
        return [extent for axis, extent in enumerate(shape) if axis != case.options["axis"]]
    if case.operation == "matmul":
        return [shape[0], weights[1]]
    if len(shape) == 4:
        width = shape[1] - weights[0] + 1 if case.operation in _WEIGHTED else shape[1] // 2
        return [1, width, width, len(case.right) // width**2]
    return shape


def _output(case, name):
    # type: (Case, str) -> Tensor
    name = case.options.get("to") or {"argmax": "int32", "dequantize": "float32"}.get(case.operation, name)
    output = _tensor(name, _shape(case), case.operands[0].values if case.operation in _KEEPS_SCALE else case.right)
    # Lite prescribes how these results are quantized.
    if name == "qint16" and case.operation in ("tanh", "sigmoid"):
        output.quantization = (1 / 32768, 0)
    elif name in _ZERO and case.operation == "tanh":
        output.quantization = (1 / 128, _ZERO[name])
    elif name in _ZERO and case.operation in ("sigmoid", "softmax"):
        output.quantization = (1 / 256, _ZERO[name] - 128)
    return output


def _evaluate(interpreter_class, options, operands, inputs):
    # type: (Any, Dict[str, Any], List[Array], List[Tensor]) -> Optional[List[Any]]
    try:
        interpreter = interpreter_class(**options)
        interpreter.allocate_tensors()
        for details, array, tensor in zip(interpreter.get_input_details(), operands, inputs):
            interpreter.set_tensor(
                details["index"], details["dtype"](_stored(tensor, array.values)).reshape(array.shape)
            )
        interpreter.invoke()
    except (RuntimeError, TypeError, ValueError):  # this release has no such kernel
        return None
    return flat(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
