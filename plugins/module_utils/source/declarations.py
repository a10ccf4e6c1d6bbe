"""Reads which repositories a checkout has Bazel download. Starlark's syntax is a part of Python's."""

import ast
import contextlib
from typing import Any, Dict, Iterator, List, NamedTuple, Optional

from ..files import matching, text_of

_FILES = (
    "WORKSPACE",
    "tensorflow/workspace*.bzl",
    "third_party/*/workspace.bzl",
    "third_party/*/*/workspace.bzl",
    "third_party/xla/workspace*.bzl",
    "third_party/xla/third_party/*/workspace.bzl",
    "third_party/xla/third_party/tsl/workspace*.bzl",
    "third_party/xla/third_party/tsl/third_party/*/workspace.bzl",
    "third_party/toolchains/preconfig/generate/archives.bzl",
)
_LLVM = "/llvm/workspace.bzl"  # its caller gives it its name


class Declaration(NamedTuple):
    sha256: Optional[str]
    urls: List[str]
    files: Dict[str, str]  # the label of each file that is put into the repository, by its path there
    patches: List[str]  # labels


def declarations_in(checkout: str) -> Dict[str, Declaration]:
    """Return the repositories by name. The first of a name counts, as in TensorFlow's own rule."""
    found: Dict[str, Declaration] = {}
    for path in matching(checkout, *_FILES):
        with contextlib.suppress(SyntaxError, ValueError):
            for call in _calls(ast.parse(text_of(path)), {"name": "llvm-raw"} if path.endswith(_LLVM) else {}):
                if isinstance(call.get("name"), str) and ("urls" in call or "url" in call):
                    found.setdefault(call["name"], _declaration(call))
    return found


def _declaration(call: Dict[str, Any]) -> Declaration:
    links = {path: label for label, path in (call.get("link_files") or {}).items()}
    files = dict(zip(["BUILD.bazel"], _texts(call.get("build_file"))))
    patches = _texts(call.get("patch_file") or call.get("patches"))
    return Declaration(call.get("sha256"), _texts(call.get("urls") or call.get("url")), {**links, **files}, patches)


def _texts(value: Any) -> List[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _calls(tree: ast.AST, known: Dict[str, Any]) -> Iterator[Dict[str, Any]]:
    """Yield the named arguments of each call. An argument that is not a plain value is None."""
    nodes = sorted((node for node in ast.walk(tree) if isinstance(node, (ast.Assign, ast.Call))), key=_line_of)
    for node in nodes:
        if isinstance(node, ast.Call):
            yield {keyword.arg: _value(keyword.value, known) for keyword in node.keywords if keyword.arg}
        elif isinstance(node.targets[0], ast.Name):
            known[node.targets[0].id] = _value(node.value, known)


def _line_of(node: Any) -> int:
    return int(node.lineno)


def _value(node: ast.AST, known: Dict[str, Any]) -> Any:
    with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError):
        if isinstance(node, ast.Name):
            return known.get(node.id)
        if isinstance(node, (ast.List, ast.Tuple)):
            return [_value(item, known) for item in node.elts]
        if isinstance(node, ast.BinOp):
            left, right = _value(node.left, known), _value(node.right, known)
            return (
                left + right
                if isinstance(node.op, ast.Add)
                else left % (tuple(right) if isinstance(right, list) else right)
            )
        if isinstance(node, ast.Call):
            arguments = [_value(argument, known) for argument in node.args]
            if isinstance(node.func, ast.Attribute) and node.func.attr == "format":
                named = {keyword.arg: _value(keyword.value, known) for keyword in node.keywords if keyword.arg}
                return _value(node.func.value, known).format(*arguments, **named)
            return arguments[0]  # clean_dep, Label and tf_mirror_urls wrap their one argument
        return ast.literal_eval(node)
    return None
