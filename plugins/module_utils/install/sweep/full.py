"""Runs the sweep's cases on the CPU kernels of the full TensorFlow."""

# ruff: noqa: ANN001, ANN201, ANN202
from __future__ import division

import contextlib
import functools

from .cases import INTEGERS, LENGTH, Array, Case, common_cases, flat, numbers

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Tuple  # noqa: F401

_STRIDES, _POOL = [1, 1, 1, 1], [1, 2, 2, 1]
# The operations whose name or further arguments differ from `tf.math.NAME(OPERANDS)`.
_CALLS = {
    "relu": ("nn.relu", ()),
    "softmax": ("nn.softmax", ()),
    "sum": ("reduce_sum", ()),
    "mean": ("reduce_mean", ()),
    "max": ("reduce_max", ()),
    "min": ("reduce_min", ()),
    "conv2d": ("nn.conv2d", (_STRIDES, "VALID")),
    "depthwise_conv2d": ("nn.depthwise_conv2d", (_STRIDES, "VALID")),
    "max_pool": ("nn.max_pool", (_POOL, _POOL, "VALID")),
    "avg_pool": ("nn.avg_pool", (_POOL, _POOL, "VALID")),
    "fake_quant": ("fake_quant_with_min_max_args", (0.0, 127.5)),
}  # type: Dict[str, Tuple[str, Tuple[Any, ...]]]
# How a release says that it has no kernel for a type.
_NO_KERNEL = ("TypeError", "NotFoundError", "InvalidArgumentError", "UnimplementedError")


def results(tf, series):
    # type: (Any, Tuple[int, ...]) -> Iterator[Tuple[str, str, Optional[str]]]
    """Yield the operation, the type and what is wrong, for each case that this release has a kernel for."""
    with _only_the_cpu(tf):
        for case in list(_quantizing()) + common_cases():
            path = _CALLS.get(case.operation, (case.operation,))[0]
            function = _named(tf, path) or _named(tf, path + "_v2")  # 1.4 has only quantize_v2
            for name in case.types() if function else ():
                types = (name, case.options.get("to", name))
                # Older releases return a bfloat16 as its bits, or have placeholders for oneDNN that compute nothing.
                too_old = "bfloat16" in types and series < ((2, 15) if path.startswith("nn.") else (1, 15))
                if too_old or not all(hasattr(tf, each) for each in types):
                    continue
                got = _evaluate(tf, function, case, name)
                if got is not None:
                    yield case.operation, name, case.mismatch(name, got, 1.0 if "mode" in case.options else 0.0)


@contextlib.contextmanager
def _only_the_cpu(tf):
    # type: (Any) -> Iterator[None]
    """Turn off soft device placement inside the block.

    Eager execution would otherwise hand an operation that has no CPU kernel to XLA or the GPU.
    """
    allow = _named(tf, "config.set_soft_device_placement")
    if allow is None or hasattr(tf, "Session"):
        yield
        return
    allow(False)
    yield
    allow(True)


def _quantizing():
    # type: () -> Iterator[Case]
    """Each range is half that of its type, so that a quantized number is twice the real one."""
    for name in ("qint8", "quint8", "qint16", "quint16", "qint32"):
        low, high = INTEGERS[name[1:]]
        steps = numbers([LENGTH], max(low + 1, -30000), min(high, 60000))
        reals = Array([LENGTH], [step / 2 for step in steps.values])
        quantize = functools.partial(Case, "quantize", ["float32"], [reals], lambda x: [2 * y for y in x.values])
        # Whether a cast is vectorised depends on the rounding before it, and on the release's Eigen.
        yield quantize(to=name, mode="SCALED", round_mode="HALF_TO_EVEN")
        # The other modes count from the lowest number, and a float32 is too short to do that for qint32.
        for mode in ("SCALED",) if name == "qint32" else ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
            yield quantize(to=name, mode=mode)
            yield Case("dequantize", [name], [steps], lambda x: [y / 2 for y in x.values], mode=mode)
    eighths = Array([LENGTH], [step / 2 + 1 / 8 for step in numbers([LENGTH], 0, 254).values])
    yield Case("fake_quant", ["float32"], [eighths], lambda x: [y - 1 / 8 for y in x.values])


def _named(tf, name):
    # type: (Any, str) -> Any
    """Find a function in `tf`, `tf.math` or `tf.quantization`, as it has moved between releases."""
    paths = [(prefix + name).split(".") for prefix in ("", "math.", "quantization.")]
    found = (functools.reduce(lambda parent, part: getattr(parent, part, None), path, tf) for path in paths)
    return next((function for function in found if function is not None), None)


def _evaluate(tf, function, case, name):
    # type: (Any, Any, Case, str) -> Optional[List[Any]]
    try:
        if not hasattr(tf, "Session"):
            return flat(_tensor(tf, function, case, name).numpy())
        with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"GPU": 0})) as session:
            return flat(session.run(_tensor(tf, function, case, name)))
    except Exception as error:
        if type(error).__name__ in _NO_KERNEL:
            return None
        raise


def _constant(tf, array, name):
    # type: (Any, Array, str) -> Any
    if name.startswith("q"):  # 1.x makes no quantized constant of plain numbers
        return tf.bitcast(_constant(tf, array, name[1:]), getattr(tf, name))
    return tf.constant(array.values, getattr(tf, name), array.shape)


def _tensor(tf, function, case, name):
    # type: (Any, Any, Case, str) -> Any
    options = case.options
    with tf.device("/cpu:0"):
        arguments = [_constant(tf, array, name) for array in case.operands]
        if "mode" in options:
            low, high = INTEGERS[options.get("to", name)[1:]]
            arguments += [(low + 1 if low and options["mode"] == "SCALED" else low) / 2, high / 2]
        arguments += [getattr(tf, options["to"])] if "to" in options else []
        arguments += _CALLS[case.operation][1] if case.operation in _CALLS else ()
        result = function(*arguments, **{key: value for key, value in options.items() if key != "to"})
    return result[0] if case.operation == "quantize" else result
