"""Reads REQUIRED_PACKAGES from a checkout's setup.py without running it.

It follows the few constructs that releases use. What it cannot decide is left out, for the runner to find in the wheel.
"""

import ast
import contextlib
import operator
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from ..versions import parts_of

_NAME = "REQUIRED_PACKAGES"
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}


class _UndecidedError(Exception):
    pass


_UNDECIDED = (_UndecidedError, TypeError)


def required_packages(script: str, python: str, machine: str | None) -> list[Requirement]:
    """List the requirements as the script would for the project `tensorflow` on Linux, under this Python."""
    major, minor = (*parts_of(python), 0)[:2]
    reader = _Reader(
        {
            "project_name": "tensorflow",
            "collaborator_build": False,
            "os.name": "posix",
            "sys.platform": "linux",
            "sys.byteorder": "big" if machine in ("s390x", "ppc64") else "little",
            "sys.version_info": (major, minor, 0),
            "sys.version_info.major": major,
            "sys.version_info.minor": minor,
            "sys.version_info[0]": major,
            "platform.system()": "Linux",
            **({"platform.machine()": machine} if machine else {}),
        }
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of old escape sequences
            reader.follow(ast.parse(script).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return list(_valid(reader.found))


def _valid(texts: list[object]) -> Iterator[Requirement]:
    for text in texts:
        with contextlib.suppress(InvalidRequirement):
            if isinstance(text, str):
                yield Requirement(text)


class _Reader:
    def __init__(self, facts: dict[str, object]) -> None:
        self._facts = facts
        self.found: list[object] = []

    def follow(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            with contextlib.suppress(*_UNDECIDED):
                self._follow(statement)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.If(test, body, otherwise):
                self.follow(body if self._value(test) else otherwise)
            case ast.Assign([ast.Name(name)], ast.List(items)) if name == _NAME:
                self.found = list(self._decided(items))
            case ast.AugAssign(ast.Name(name), ast.Add(), ast.List(items)) if name == _NAME:
                self.found += self._decided(items)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "extend"), [ast.List(items)])) if name == _NAME:
                self.found += self._decided(items)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item])) if name == _NAME:
                self.found += self._decided(item.elts if isinstance(item, ast.List) else [item])

    def _decided(self, items: list[ast.expr]) -> Iterator[object]:
        for item in items:
            with contextlib.suppress(*_UNDECIDED):
                yield self._value(item)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(self._value, items))
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._value(test) else otherwise)
            case ast.Call(ast.Name("standard_or_nightly"), [standard, _]):
                return self._value(standard)
            case ast.BinOp(left, ast.Add(), right):
                return self._value(left) + self._value(right)
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
                return _COMPARISONS[type(comparison)](self._value(left), self._value(right))
            case ast.BoolOp(kind, parts):
                return (all if isinstance(kind, ast.And) else any)(map(self._value, parts))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._value(operand)
        if (text := ast.unparse(node)) in self._facts:
            return self._facts[text]
        raise _UndecidedError
