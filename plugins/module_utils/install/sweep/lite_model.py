"""Writes a Lite model of one operator. Fields go by their position in Lite's schema, and Lite has no writer."""

# ruff: noqa: ANN001, ANN201, ANN202, RUF005
import struct

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence, Tuple  # noqa: F401

# Each type's number in the schema, and its letter for `struct`.
TYPES = {
    "float32": (0, "f"),
    "int32": (2, "i"),
    "uint8": (3, "B"),
    "int64": (4, "q"),
    "bool": (6, "?"),
    "int16": (7, "h"),
    "int8": (9, "b"),
}


class Tensor(object):
    """A quantized tensor has a scale and a zero point, and a constant one has values."""

    def __init__(self, name, shape, quantization=None, values=None):  # noqa: ANN204
        # type: (str, Sequence[int], Optional[Tuple[float, int]], Optional[List[Any]]) -> None
        self.type, self.shape, self.quantization, self.values = name, list(shape), quantization, values


def model_of(code, options, inputs, output):
    # type: (int, Tuple[int, Dict[int, Any]], List[Tensor], Tensor) -> bytes
    """Return a model of one operator. `options` are the number of its kind of options, and their table."""
    tensors, buffers = [], [{}]  # type: List[Dict[int, Any]], List[Dict[int, Any]]
    for tensor in inputs + [output]:
        number, letter = TYPES[tensor.type]
        table = {0: ("i", tensor.shape), 1: ("b", number), 3: ("B", [ord("t")])}  # type: Dict[int, Any]
        if tensor.quantization:
            table[4] = {2: ("f", [tensor.quantization[0]]), 3: ("q", [tensor.quantization[1]])}
        if tensor.values is not None:
            table[2] = ("I", len(buffers))
            data = struct.pack("<%d%s" % (len(tensor.values), letter), *tensor.values)
            buffers.append({0: ("B", list(bytearray(data)))})
        tensors.append(table)
    given = [index for index, tensor in enumerate(inputs) if tensor.values is None]
    operator = {1: ("i", list(range(len(inputs)))), 2: ("i", [len(inputs)])}  # type: Dict[int, Any]
    if options[0]:
        operator.update({3: ("B", options[0]), 4: options[1]})
    graph = {0: tensors, 1: ("i", given), 2: ("i", [len(inputs)]), 3: [operator]}
    out = bytearray(b"\0\0\0\0TFL3")
    _link(out, 0, {0: ("I", 3), 1: [{0: ("b", code), 3: ("i", code)}], 2: [graph], 4: buffers})
    return bytes(out + bytearray(64))  # vector code may read past the end of a constant


def _link(out, position, value):
    # type: (bytearray, int, Any) -> None
    """Append a table (a dict), a vector of tables (a list) or one of numbers, and refer to it from `position`."""
    start = _table(out, value) if isinstance(value, dict) else _vector(out, value)
    out[position : position + 4] = struct.pack("<I", start - position)


def _vector(out, value):
    # type: (bytearray, Any) -> int
    out.extend(bytearray(-(len(out) + 4) % 16))
    start = len(out)
    letter, items = value if isinstance(value, tuple) else ("I", [0] * len(value))
    out.extend(struct.pack("<I%d%sx" % (len(items), letter), len(items), *items))  # a string ends with a zero
    for index, table in enumerate(value if isinstance(value, list) else []):
        _link(out, start + 4 + 4 * index, table)
    return start


def _table(out, fields):
    # type: (bytearray, Dict[int, Any]) -> int
    """Each field takes four bytes, and is a number with its letter or a reference."""
    out.extend(bytearray(-len(out) % 4))
    layout, count = len(out), 2 * (max([0] + list(fields)) // 2 + 1)
    places = [4 + 4 * index if index in fields else 0 for index in range(count)]
    out.extend(struct.pack("<%dH" % (count + 2), 4 + 2 * count, 4 + 4 * count, *places))
    start = len(out)
    out.extend(struct.pack("<i", start - layout) + bytes(bytearray(4 * count)))
    for index, value in sorted(fields.items()):
        position = start + places[index]
        if isinstance(value, tuple) and not isinstance(value[1], list):
            out[position : position + struct.calcsize("<" + value[0])] = struct.pack("<" + value[0], value[1])
        else:
            _link(out, position, value)
    return start
