import pytest

from tests.support.index_site import make_site


@pytest.fixture
def site(tmp_path, monkeypatch):
    return make_site(tmp_path, monkeypatch)
