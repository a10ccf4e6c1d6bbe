"""Makes the collection importable the way Ansible imports it, caches bytecode, and seeds the property tests."""

from pathlib import Path

from ansible.plugins.loader import init_plugin_loader
from hypothesis import settings

from tests.support import bytecode

bytecode.enable()
init_plugin_loader([str(Path(__file__).parent.parent / "collections")])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.fixtures", "tests.support.turns"]
