"""Whatever its folder is called, tffleet's module does not become the site's default."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import Interpreter
from ansible_collections.tffleet.tensorflow.plugins.module_utils.users import modulefiles_and_kernels


@pytest.mark.parametrize("has_lmod", [False, True])
@pytest.mark.parametrize(
    ("name", "is_plain"), [("modules", True), ("földer", False), ("my modules", False), ("R&D", False), ("$x", False)]
)
def test_a_modulefile_gets_its_version_file_or_is_refused(tmp_path, monkeypatch, has_lmod, name, is_plain):
    monkeypatch.delenv("LMOD_CMD", raising=False)
    monkeypatch.setattr(modulefiles_and_kernels, "_PROFILES", str(tmp_path))
    (tmp_path / "site.sh").write_text(f"{'' if has_lmod else '# '}. /usr/share/lmod/lmod/init/sh\n")
    modulefile = tmp_path / name / "tensorflow/tffleet"
    modulefile.parent.mkdir(parents=True)

    obstacle = modulefiles_and_kernels.obstacle_to(
        str(modulefile), "text", Interpreter("", "", [], None, "/e/bin", "/e")
    )
    if has_lmod and not is_plain:
        assert "Lmod misreads" in obstacle.message
    else:
        assert obstacle is None and list(modulefiles_and_kernels.defaults_due(str(modulefile))) == [
            f"{modulefile.parent}/.version"
        ]
