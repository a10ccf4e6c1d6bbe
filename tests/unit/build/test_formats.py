"""What earlier releases stored on a builder, in a wheelhouse and in a bundle still opens."""

from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.job import (
    record_configured,
    require_configured,
    write_options,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.queue import submission_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import read_status
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.job import Job, stored_job
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import Provenance, read_manifest_in
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import (
    BuildState,
    BuildStatus,
    Options,
    Submission,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of, write_json
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.bundle.store import Bundle
from tests.support.machine import REPOSITORY


def test_a_job_of_the_first_release_is_whole_and_still_configured(job, home):
    folder, names = home.build(job["id"]), list(job)
    first = {name: job[name] for name in names[: names.index("distdir")]}
    write_options(folder, first)
    record_configured(folder, first)
    identity = digest_of({name: value for name, value in first.items() if name != "builder"})
    assert identity in Path(folder.configured).read_text()

    upgraded = stored_job(folder)
    assert upgraded.keys() == Job.__required_keys__
    assert upgraded.items() >= first.items()
    require_configured(folder, upgraded)


def test_the_status_and_submission_of_the_first_releases_runner_are_whole(home, options):
    folder = home.build("a1")
    status = {"format": 1, "id": "a1", "state": "running", "step": "compiling", "done": 3, "total": 9}
    write_json(folder.status, status | {"elapsed": 5.0, "findings": []})
    first = {name: options[name] for name in list(options)[: list(options).index("build_hours")]}
    write_json(folder.submission, {"format": 1, "ticket": 1, "options": first, "network": {}, "elapsed": 0.0})

    assert read_status(folder).keys() == BuildStatus.__required_keys__
    assert read_status(folder)["state"] == BuildState.INTERRUPTED
    assert submission_of(folder).keys() == Submission.__required_keys__
    assert submission_of(folder)["options"] == {name: options[name] for name in Options.__required_keys__}


def test_a_manifest_of_the_first_release_has_none_for_what_it_did_not_record():
    built = read_manifest_in(str(REPOSITORY / "tests/data/formats/wheelhouse-1/builds/85bda13f22fe0de9"))["built"]
    assert built.keys() == Provenance.__required_keys__
    assert (built["fixes"], built["libraries"], built["cores"]) == (None, None, None)


def test_a_secret_that_the_first_release_left_in_a_bundle_is_masked(tmp_path):
    entry = {"recipe": {"source": "https://example.org/tf.tar?token=s3cret"}, "revision": "a", "parts": []}
    write_json(str(tmp_path / "bundle.json"), {"format": 1, "builds": {"a": entry}})
    assert Bundle(str(tmp_path)).entries() == {
        "a": entry | {"recipe": {"source": "https://example.org/tf.tar?token=***"}}
    }
