"""The order in which packages may import each other, and where Ansible's private API may be touched."""

import ast
import re
import runpy
import subprocess
import sys

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import entry
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.action import documented
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import library
from tests.support.machine import REPOSITORY

PLUGINS = REPOSITORY / "plugins"
# From the page itself: each row of a side's table is one layer, which may import only from rows above it.
TABLES = re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", (REPOSITORY / "docs/architecture.md").read_text(), re.M | re.S)
ORDER = {side: re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", text, re.M))) for side, text in TABLES}


def imports_of(path):
    """As paths below `plugins`."""
    package = path.relative_to(PLUGINS).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            start = [*package[: len(package) + 1 - node.level]] if getattr(node, "level", 0) else []
            for alias in node.names:
                name = ".".join(filter(None, [*start, getattr(node, "module", None), alias.name]))
                yield name.rpartition("tensorflow.plugins.")[2].split(".")


@pytest.mark.parametrize("side", ["module_utils", "plugin_utils"])
def test_imports_run_one_way(side):
    order, wrong = ORDER[side], set()
    for path in (PLUGINS / side).rglob("*.py"):
        own = order.index(path.relative_to(PLUGINS / side).parts[0].removesuffix(".py"))
        for first, *rest in imports_of(path):
            if (first == side and order.index(rest[0]) > own) or (side, first) == ("module_utils", "plugin_utils"):
                wrong.add(f"{path.relative_to(PLUGINS)} imports {rest[0]}")
    assert wrong == set()


def test_only_internals_touches_ansibles_private_api():
    own = r"self\._(task|connection|loader\._|templar|execute_module|transfer_file|make_tmp|fixup|low_level)"
    private = re.compile(rf"{own}|(?<!self)(?<!cls)\._(?!_|asdict|replace)[a-z]|CLIARGS|\"_ciphertext\"|_requires_conn")
    paths = [*PLUGINS.rglob("*.py"), *(REPOSITORY / "src").rglob("*.py")]
    outside = [path for path in paths if not {"internals", "module_utils"} & set(path.parts)]
    assert [f"{path.name}: {found[0]}" for path in outside if (found := private.search(path.read_text()))] == []


def essence(spec):
    return {
        name: {key: about[key] for key in ("type", "elements", "default", "choices", "required") if key in about}
        | {"options": essence(about.get("options", {}))}
        for name, about in spec.items()
    }


@pytest.mark.parametrize("name", sorted(path.stem for path in (PLUGINS / "modules").glob("*.py")))
@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_a_modules_documented_options_are_its_real_ones(name, monkeypatch):
    if "__main__" not in (PLUGINS / "modules" / f"{name}.py").read_text():
        assert (PLUGINS / "action" / f"{name}.py").exists()  # which is checked against the documentation
        return
    specs = []
    monkeypatch.setattr(entry, "run_module", lambda spec, *_, **__: specs.append(spec))
    runpy.run_module(f"ansible_collections.tffleet.tensorflow.plugins.modules.{name}", run_name="__main__")
    assert [essence(spec) for spec in specs] == [essence(documented(name))]


def test_an_execution_environment_gets_every_library_that_the_collection_imports():
    declared = (REPOSITORY / "meta/ee-requirements.txt").read_text().split()
    assert all(f'"{line}"' in (REPOSITORY / "pyproject.toml").read_text() for line in declared)
    imported = {parts[0] for path in PLUGINS.rglob("*.py") for parts in imports_of(path)}
    imported |= {name for path in PLUGINS.rglob("*.py") for name in re.findall(r'\blibrary\("(\w+)', path.read_text())}
    foreign = imported - set(sys.stdlib_module_names) - {"ansible", *(path.name for path in PLUGINS.iterdir())}
    names = (re.sub(r"(-python(-lib)?)?>.*", "", line) for line in declared)
    assert foreign == {name.replace("-", "_").replace("PyYAML", "yaml") for name in names}


def test_a_missing_library_gets_ansibles_usual_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "archspec.cpu", None)
    with pytest.raises(FleetError, match=r"Failed to import the required Python library \(archspec\)"):
        library("archspec.cpu")


@pytest.mark.parametrize(
    ("module", "needless"), [("probe", r"diagnosis|fetch|install\.installers"), ("install_step", "diagnosis")]
)
def test_a_module_loads_nothing_large_that_it_does_not_need(module, needless):
    """A host compiles all that a module imports, in every run."""
    program = (
        "import sys; from tffleet import collection; collection.load(); "
        f"import ansible_collections.tffleet.tensorflow.plugins.modules.{module}; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert re.findall(rf"module_utils\.({needless})\b", loaded) == []
