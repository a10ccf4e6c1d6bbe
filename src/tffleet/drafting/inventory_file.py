"""Chooses which of a host's variables a new inventory keeps, and writes that inventory as commented YAML.

What hosts report appears only in comments, which Ansible never reads.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml
from ansible.utils.vars import load_extra_vars

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.loader import ciphertext_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.scope import Scope
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import ENVIRONMENTS, HostSettings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import DECLARED

_SECRET = re.compile(r"pass(word|wd|phrase)?$|secret|token|credential|private_key$|^vault_")
_TEMPLATE = re.compile(r"\{[{%#]")


class Encrypted(str):
    """This is the ciphertext of a `!vault` value."""


class Verbatim(str):
    """Ansible must not take this text for a template."""


@dataclass
class Kept:
    values: dict[str, Any] = field(default_factory=dict)
    withheld: set[str] = field(default_factory=set)  # secrets, which may have come from an encrypted file


def kept_variables(opened: Scope, settings: Mapping[str, HostSettings]) -> dict[str, Kept]:
    builtin = set(opened.variable_manager.get_vars()) - set(load_extra_vars(opened.loader)) | {"ansible_facts"}
    return {
        str(host.name): _kept(opened.variable_manager.get_vars(host=host), builtin, settings[host.name])
        for host in opened.hosts
    }


def _kept(variables: Mapping[str, Any], builtin: set[str], settings: HostSettings) -> Kept:
    kept = Kept()
    own = {name for name in variables if name not in builtin and not name.startswith(("inventory_", "group_names"))}
    names = [*sorted(name for name in own if name.startswith("ansible_")), *settings.origins]
    for name in names:  # it grows by the variables that templates use
        written = _plain(variables[name])
        is_template = isinstance(written, str) and bool(_TEMPLATE.search(written))
        if _SECRET.search(name) and not isinstance(written, Encrypted) and not is_template:
            kept.withheld.add(name)
        elif name == ENVIRONMENTS:
            kept.values[name] = _environments(settings, kept.withheld)
        elif name in DECLARED and not is_template and not re.search(r"\{[{%]|\$ANSIBLE_VAULT;", repr(written)):
            # As parsed, since 2.20 and a relative path mean something else in another file.
            kept.values["".join(name)] = _verbatim(getattr(settings.base, name.removeprefix("tf_")))
        else:
            kept.values["".join(name)] = written
            used = re.findall(r"\w+", " ".join(re.findall(r"\{[{%].*?[%}]\}", repr(written))))
            names += [word for word in dict.fromkeys(used) if word in own and word not in names]
    return kept


def _environments(settings: HostSettings, withheld: set[str]) -> dict[str, Any]:
    base, found = vars(settings.base), {}
    for environment, own in settings.environments.items():
        differing = {f"tf_{name}": _verbatim(value) for name, value in vars(own).items() if value != base[name]}
        withheld.update(filter(_SECRET.search, differing))
        found[environment] = {name: value for name, value in differing.items() if not _SECRET.search(name)}
    return found


def _plain(value: Any) -> Any:
    """Convert Ansible's types to Python's own, with templates unrendered and vault values still encrypted."""
    if ciphertext := ciphertext_of(value):
        return Encrypted(ciphertext)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bool) or value is None:
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return "".join(str(value))


def _verbatim(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, dict):
        return {key: _verbatim(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_verbatim(item) for item in value]
    return Verbatim(value) if isinstance(value, str) and _TEMPLATE.search(value) else value


@dataclass
class Group:
    name: str
    comments: list[str] = field(default_factory=list)
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)  # comments among the variables
    children: list["Group"] = field(default_factory=list)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Encrypted, lambda dumper, text: dumper.represent_scalar("!vault", str(text), style="|"))
_Dumper.add_representer(Verbatim, lambda dumper, text: dumper.represent_scalar("!unsafe", str(text), style='"'))
_Dumper.add_representer(type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", ""))


def inventory_text(everything: Group) -> str:
    return "\n".join(["---", *_lines(everything)]) + "\n"


def _lines(group: Group) -> Iterator[str]:
    yield from _comments(group.comments)
    yield from _yaml({group.name: None})
    if group.variables or group.hints:
        # Ansible warns about `vars:` with nothing in it.
        yield "  vars:" if group.variables else "  # vars:"
        yield from _indented([*_yaml(group.variables), *_comments(group.hints)], 4)
    if group.hosts:
        yield "  hosts:"
        yield from _indented(_yaml({host: own or None for host, own in group.hosts.items()}), 4)
    for number, child in enumerate(group.children):
        yield "" if number else "  children:"
        yield from _indented(_lines(child), 4)


def _yaml(values: Mapping[str, Any]) -> list[str]:
    text = yaml.dump(dict(values), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return text.rstrip("\n").split("\n") if values else []


def _comments(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        one_line = "".join(character if character.isprintable() else " " for character in text[:400])
        yield from (f"# {line}" for line in textwrap.wrap(one_line, 108, subsequent_indent="  "))


def _indented(lines: Iterable[str], width: int) -> Iterator[str]:
    return (" " * width + line if line else line for line in lines)
