"""Ansible checks a module's arguments and not an action's. An action's are those that its module documents."""

from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils.errors import FleetError

_PLUGINS = Path(__file__).parents[2]


def documented(module: str, folder: str = "modules") -> dict[str, Any]:
    """As an argument spec. Ansible's own reader of documentation would slow every task."""
    text = (_PLUGINS / folder / f"{module}.py").read_text("utf-8").split('DOCUMENTATION = """')[1].split('"""')[0]
    page = yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    fragment = page.get("extends_documentation_fragment", "").rpartition(".")[2]
    return _spec(page.get("options", {})) | (documented(fragment, "doc_fragments") if fragment else {})


def _spec(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: {key: value for key, value in about.items() if key not in ("description", "suboptions")}
        | ({"options": _spec(about["suboptions"])} if "suboptions" in about else {})
        for name, about in options.items()
    }


def validated(module: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Converted, with their defaults, and without those that are not set."""
    result = ArgumentSpecValidator(documented(module)).validate(arguments)
    if errors := " ".join(result.error_messages):
        raise FleetError(
            "bad-setting",
            f"The arguments of tffleet.tensorflow.{module} are wrong: {errors}",
            f"See `ansible-doc tffleet.tensorflow.{module}`.",
        )
    return {name: value for name, value in result.validated_parameters.items() if value is not None}


def required(arguments: dict[str, Any], *names: str) -> list[Any]:
    """The values of options that only some uses of an action need."""
    if lacking := [name for name in names if name not in arguments]:
        raise FleetError("bad-setting", f"This task lacks {', '.join(lacking)}.", "See its module in `ansible-doc`.")
    return [arguments[name] for name in names]
