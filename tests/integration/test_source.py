"""Checkouts from real git repositories and archives."""

import base64
import hashlib
import http.server
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import STAMP, ensure_checkout
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian import store
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.apt import Download
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.pins import Pin
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import locked, write_json, write_text
from tests.support.builder import WAYS, damage
from tests.support.machine import require_root

TEMPLATE_LIKE = "{{ undefined }} {% endif %}\n"


class Upstream:
    def __init__(self, path):
        self.path, self.day = path, 0
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.first = self.commit({"notes": "one\n", "configure.py": TEMPLATE_LIKE})
        self.git("tag", "-am", "release", "v2.8.0")
        self.git("tag", "v1.15.0-rc3")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
        environment = os.environ | {"GIT_COMMITTER_DATE": f"{1_600_000_000 + self.day * 86400} +0000"}
        return subprocess.check_output(command, cwd=self.path, text=True, env=environment).strip()

    def pass_days(self, count):
        """Make one commit on each."""
        for _ in range(count):
            self.day += 1
            self.git("commit", "-qm", "Another day", "--allow-empty")

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "-qm", "Change")
        return self.git("rev-parse", "HEAD")

    def archive(self):
        self.git("archive", "--prefix=tf/", "-o", "../tf.tar.gz", "HEAD")
        return self.path.parent / "tf.tar.gz"


@pytest.fixture
def upstream(tmp_path):
    return Upstream(tmp_path / "upstream")


@pytest.fixture
def home(tmp_path):
    return Home(str(tmp_path / "tf home"))


@pytest.fixture
def check_out(home, upstream):
    def call(ref="main", build="a", check_mode=False, **changes):
        source = {"kind": "git", "location": str(upstream.path), "ref": ref, "sha256": None, "patches": []}
        source |= {"refresh": False, "debian_mirror": None} | changes
        return ensure_checkout(home, build, source, check_mode=check_mode)

    return call


@pytest.fixture
def server(upstream):
    """Serves the upstream's archive to one user, and counts the requests."""
    content = upstream.archive().read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            allowed = self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
            self.send_response(200 if allowed and self.path == "/tf.tar.gz" else 404)
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.url = 0, f"http://me:hunter2@127.0.0.1:{served.server_port}"
        served.sha256 = hashlib.sha256(content).hexdigest()
        threading.Thread(target=served.serve_forever, args=(0.05,), daemon=True).start()
        yield served
        served.shutdown()


def notes(checkout):
    return Path(checkout["path"], "notes").read_text()


def edit(name, old, new, prefixes=("a/", "b/")):
    text = f"--- {prefixes[0]}notes\n+++ {prefixes[1]}notes\n@@ -1 +1 @@\n-{old}\n+{new}\n"
    return {"name": name, "text": text, "commit": None}


def pick(commit):
    return {"name": commit, "text": None, "commit": commit}


def fetched(home):
    """The commits in the mirror, whether or not a ref leads to them."""
    (mirror,) = Path(home.sources).glob("git/*.git")
    listed = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch-check"], cwd=mirror, text=True)
    return {line.split()[0] for line in listed.splitlines() if " commit " in line}


def git_version(checkout):
    return subprocess.check_output(["git", "describe", "--long", "--tags"], cwd=checkout["path"], text=True).strip()


@pytest.mark.parametrize("ref", ["2.9.0", "r2.9", "refs/pull/7/head", "its commit"])
def test_a_ref_is_fetched_without_its_history_and_a_wrong_one_fetches_nothing(check_out, upstream, home, ref):
    commit = upstream.commit({"notes": "two\n"})
    upstream.git("tag", "-am", "release", "v2.9.0")
    upstream.git("branch", "r2.9")
    upstream.git("update-ref", "refs/pull/7/head", commit)
    upstream.commit({"notes": "three\n"})
    for wrong in ("9.9.9", "f" * 40):
        with pytest.raises(FleetError, match="has no tag, branch or commit"):
            check_out(wrong)

    checkout, _ = check_out(commit if ref == "its commit" else ref)

    assert (notes(checkout), fetched(home)) == ("two\n", {commit})
    assert git_version(checkout) == f"{'v2.9.0' if ref == '2.9.0' else 'commit'}-0-g{commit[:7]}"


def test_a_later_fix_is_picked_with_its_parent_alone(check_out, upstream, home):
    upstream.pass_days(3)
    parent = upstream.commit({"other": "not for 2.8\n"})
    fix = upstream.commit({"notes": "two\n"})
    next_fix = upstream.commit({"notes": "three\n"})
    check_out(fix, build="the fix without its parent")

    # The second pick's parent is the first.
    checkout, _ = check_out("2.8.0", patches=[pick(fix), pick(next_fix)])

    assert (notes(checkout), fetched(home)) == ("three\n", {upstream.first, parent, fix, next_fix})
    assert not Path(checkout["path"], "other").exists()


def test_history_is_fetched_until_it_shows_which_picks_the_release_has_had(check_out, upstream, home):
    upstream.pass_days(3)
    upstream.git("switch", "-qc", "other")
    upstream.commit({"other": "not for 2.9\n"})
    upstream.git("switch", "-q", "main")
    upstream.pass_days(33)
    reverted = upstream.commit({"notes": "a mistake\n"})
    upstream.commit({"notes": "one\n"})
    upstream.git("switch", "-qc", "side", "other")
    upstream.commit({"fix": "merged\n"})
    upstream.git("switch", "-q", "other")
    upstream.git("merge", "-q", "--no-ff", "--no-edit", "side")
    merge = upstream.git("rev-parse", "HEAD")
    upstream.git("switch", "-q", "main")
    upstream.pass_days(5)
    upstream.git("tag", "v2.9.0")

    checkout, _ = check_out("2.9.0", patches=[pick(reverted), pick(merge)])

    assert (notes(checkout), Path(checkout["path"], "fix").read_text()) == ("one\n", "merged\n")
    assert not Path(checkout["path"], "other").exists()
    assert upstream.first not in fetched(home)
    upstream.path.rename(upstream.path.with_name("gone"))
    assert notes(check_out("2.9.0", build="b", patches=[pick(merge), pick(reverted)])[0]) == "one\n"


@pytest.mark.parametrize("why", ["abbreviated", "an old server", "no savings"])
def test_the_whole_history_completes_a_shallow_mirror_and_is_never_cut_again(check_out, upstream, monkeypatch, why):
    commit = upstream.commit({"notes": "two\n"})
    upstream.pass_days(2)
    check_out(build="shallow")
    if why == "an old server":
        monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'protocol.version=0'")

    checkout, _ = check_out(commit[:9] if why == "abbreviated" else commit, shallow=why != "no savings")

    assert git_version(checkout) == f"v2.8.0-1-g{commit[:7]}"
    upstream.pass_days(2)
    assert git_version(check_out(build="later")[0]).startswith("v2.8.0-5-g")


def test_tags_and_commits_come_from_the_mirror_once_it_has_them(check_out, upstream, home):
    upstream.commit({"notes": "two\n"})
    assert notes(check_out(shallow=False)[0]) == "two\n"
    upstream.path.rename(upstream.path.with_name("gone"))
    for ref in ("2.8.0", "v2.8.0", "1.15.0rc3", upstream.first[:9]):
        checkout, _ = check_out(ref, build=ref)
        assert (checkout["origin"]["revision"], notes(checkout)) == (upstream.first, "one\n")
    assert subprocess.check_output(["git", "describe"], cwd=checkout["path"]) == b"v2.8.0\n"
    assert len(list(Path(home.sources).glob("git/*.git"))) == 1


def test_a_branch_is_pinned_until_refresh_and_kept_if_it_has_not_moved(check_out, upstream):
    configured = Path(check_out()[0]["path"], ".tf_configure.bazelrc")
    configured.touch()
    assert not check_out(refresh=True)[1]
    upstream.commit({"notes": "two\n"})
    assert not check_out()[1]
    assert configured.exists()
    checkout, changed = check_out(refresh=True)
    assert (changed, notes(checkout)) == (True, "two\n")


@pytest.mark.parametrize("left", ["", TEMPLATE_LIKE[:5], "\0" * len(TEMPLATE_LIKE)])
def test_a_checkout_that_a_power_cut_damaged_is_made_anew(check_out, left):
    script = Path(check_out()[0]["path"], "configure.py")
    script.write_text(left)
    assert check_out()[1]
    assert script.read_text() == TEMPLATE_LIKE


def test_the_checkout_of_a_running_build_is_left_alone(check_out, upstream, home):
    check_out()
    upstream.commit({"notes": "two\n"})
    with locked(home.build("a").runner_lock):
        checkout, changed = check_out(refresh=True)
    assert (changed, notes(checkout)) == (False, "one\n")


def test_check_mode_writes_nothing(check_out, home):
    assert check_out(check_mode=True) == (None, True)
    assert not os.path.exists(home.root)


@pytest.mark.parametrize("ref", ["--help", "$(echo main)", "'main'", "main~0", "ma*", "9.9.9"])
def test_a_ref_is_only_text(check_out, home, ref):
    with pytest.raises(FleetError, match="has no tag, branch or commit"):
        check_out(ref)
    assert not os.path.exists(home.build("a").checkout)


def test_patches_and_commits_apply_in_order_and_may_be_applied_already(check_out, upstream):
    fix = upstream.commit({"notes": "three\n"})
    upstream.git("update-ref", "refs/pull/1/head", fix)
    upstream.git("reset", "-q", "--hard", upstream.first)
    patches = [pick(upstream.first), pick(fix), pick(fix), edit("a", "three", "4"), edit("again", "three", "4")]
    checkout, _ = check_out("2.8.0", patches=[*patches, edit("bare", "4", "five", ("", ""))])
    assert notes(checkout) == "five\n"
    assert checkout["origin"]["patches"][1] == fix


def test_all_failed_patches_are_named_and_no_checkout_is_left(check_out, upstream, home):
    conflict = upstream.commit({"notes": "theirs\n"})
    patches = [edit("good", "one", "two"), edit("stale", "x", "y"), pick(conflict), pick("f" * 40)]
    with pytest.raises(FleetError, match="patch-failed: 3 of 5") as caught:
        check_out("2.8.0", patches=[*patches, edit("good too", "two", "three")])
    assert all(name in caught.value.message for name in ("stale:", conflict, "f" * 40))
    assert os.listdir(home.build("a").root) == ["lock"]


def test_an_archive_is_patched_even_when_tf_home_lies_in_a_repository(check_out, upstream, tmp_path):
    upstream.git("init", "-q", str(tmp_path))
    patch = edit("a", "one", "two")
    patch["text"] = "diff --git a/notes b/notes\n" + patch["text"]
    assert notes(check_out(kind="archive", location=str(upstream.archive()), patches=[patch])[0]) == "two\n"


def test_an_archive_is_downloaded_once_and_its_credential_is_not_kept(check_out, server, home):
    for build in "ab":
        checkout, _ = check_out(build=build, kind="archive", location=f"{server.url}/tf.tar.gz")
    assert (server.requests, checkout["origin"]["revision"], notes(checkout)) == (1, server.sha256, "one\n")
    assert not any(b"hunter2" in path.read_bytes() for path in Path(home.root).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("kind", "name", "sha256"), [("archive", "tf.tar.gz", "0" * 64), ("archive", "no.zip", None), ("git", "no", None)]
)
def test_a_bad_download_fails_without_showing_the_credential(check_out, server, kind, name, sha256):
    with pytest.raises(FleetError, match="download-failed") as caught:
        check_out(kind=kind, location=f"{server.url}/{name}", sha256=sha256)
    assert "hunter2" not in str(caught.value)


def test_the_role_sends_what_only_the_controller_has_and_templates_none_of_it(
    local_controller, upstream, home, server, tmp_path
):
    # A relative path is one that no builder has.
    locations = [("git", "upstream"), ("archive", "tf.tar.gz"), ("archive", f"{server.url}/tf.tar.gz")]
    tasks = []
    for number, (kind, location) in enumerate(locations):
        source = {"kind": kind, "location": location, "ref": "2.8.0"}
        order = {"id": f"b{number}", "builder": "localhost", "home": home.root, "environment": {}, "source": source}
        role = {"include_role": {"name": "tffleet.tensorflow.source"}, "vars": {"source_order": order}}
        save = {"content": "{{ source_result.checkout.files['configure.py'] }}", "dest": f"{tmp_path}/seen{number}"}
        tasks += [role, {"copy": save}]
    play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": tasks}
    play["vars"] = {"ansible_python_interpreter": "/usr/bin/python3"}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    environment = {"ANSIBLE_COLLECTIONS_PATH": str(Path(__file__).parents[2] / "collections")}
    result = local_controller.run(
        "ansible-playbook", "-vvv", "-i", "localhost,", "play.yml", cwd=tmp_path, env=environment
    )
    result.succeeded()
    assert [(tmp_path / f"seen{number}").read_text() for number in range(3)] == [TEMPLATE_LIKE] * 3
    assert "hunter2" not in result.output


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("known", ["by tf_source_sha256", "by its record", "not at all"])
def test_a_damaged_archive_is_downloaded_again(check_out, server, home, known, way):
    source = {"kind": "archive", "location": f"{server.url}/tf.tar.gz"}
    source["sha256"] = server.sha256 if known == "by tf_source_sha256" else None
    check_out(**source)
    (stored,) = (path for path in Path(home.sources, "archives").iterdir() if not path.suffix)
    damage(stored, way)
    if known == "not at all":
        damage(stored.with_suffix(".json"), way)
    checkout, _ = check_out(build="b", **source)
    assert (notes(checkout), checkout["origin"]["revision"], server.requests) == ("one\n", server.sha256, 2)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["packages.json", "tensorflow/notes", "root/header.h"])
def test_damaged_debian_packages_are_fetched_again(check_out, home, monkeypatch, name, way):
    def unpack(_store, folder, *_):
        for path in ("tensorflow/notes", "root/header.h"):
            write_text(os.path.join(folder, path), "whole\n")
        return [Download(Pin("sid", "Sources", "tensorflow", "2.14.1"), "2.14.1-1", "", "ab")]

    monkeypatch.setattr(store.DebianStore, "_add_suite", unpack)
    monkeypatch.setattr(store, "conda_client", lambda _: None)
    source = {"kind": "debian", "location": "debian", "ref": "2.14.1", "debian_mirror": "file:/unused"}
    check_out(**source)
    folder = Path(store.DebianStore(home).path)
    write_text(str(folder / "repositories/other/BUILD"), "another build's")
    assert not check_out(**source)[1]

    damage(folder / name, way)

    assert notes(check_out(**source)[0]) == (folder / "root/header.h").read_text() == "whole\n"
    assert store.DebianStore(home).is_whole()
    assert (folder / "repositories/other/BUILD").exists()


def test_the_checkout_of_a_running_build_stays_though_its_stamp_is_damaged(check_out, home):
    checkout, _ = check_out()
    folder = home.build("a")
    write_json(folder.job, {"format": 1, "origin": checkout["origin"]})
    damage(Path(folder.checkout, STAMP), "emptied")
    with locked(folder.runner_lock):
        assert check_out() == (checkout, False)
    assert check_out() == (checkout, True)


def test_another_accounts_mirror_is_used_and_its_checkout_is_made_anew(check_out, upstream, home):
    require_root("giving files away")
    check_out()
    (mirror,) = Path(home.sources).glob("git/*.git")
    subprocess.run(["chown", "-R", "nobody", home.root], check=True)
    upstream.commit({"notes": "two\n"})
    checkout, changed = check_out()
    assert (changed, notes(checkout), Path(checkout["path"]).owner()) == (True, "two\n", "root")
    assert mirror.owner() == "nobody"
