import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import read_build_files
from tests.support import standins
from tests.support.request import Request


@pytest.fixture(scope="session")
def ask():
    return Request


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """`checkout("2.8.0")` is a stand-in of that era; a mapping replaces files, or with None removes them."""
    folders = {}

    def make(era, changes=None):
        if era not in folders:
            folders[era] = standins.write_checkout(era, tmp_path_factory.mktemp("checkout"))
        files = {**read_build_files(str(folders[era])), **(changes or {})}
        kept = {name: text for name, text in files.items() if text is not None}
        return {"path": str(folders[era]), "origin": {"kind": "git"}, "files": kept}

    return make
