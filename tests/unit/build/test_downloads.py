import time
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import _ask_bazel
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError

BAZEL = """#!/bin/sh
echo "$*" >> "$0.calls"
echo 'Error in download_and_extract: Error downloading [https://host.test/a.tgz] to /a: PKIX path building failed'
exit 1
"""


def test_a_download_that_bazel_cannot_make_is_refused_before_any_compile(job, home, options, tmp_path, monkeypatch):
    bazel, folder, sleep = tmp_path / "bazel", home.build(job["id"]), time.sleep
    bazel.write_text(BAZEL)
    bazel.chmod(0o755)
    job["toolchain"]["bazel"]["path"] = str(bazel)
    Path(folder.checkout).mkdir(parents=True)
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))

    with pytest.raises(FleetError, match=r"download-failed.*PKIX"):
        _ask_bazel(job, options, {}, Log(folder.log))

    assert all("--nobuild" in call for call in (tmp_path / "bazel.calls").read_text().splitlines())
