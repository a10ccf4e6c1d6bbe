"""Made-up secrets in every setting that can hold one, every command, and a search of all that others can see."""

import base64
import contextlib
import shutil
import threading
import uuid

import pytest

from tests.support import bazels, standins
from tests.support.private_server import commands_with, serving
from tests.support.users import User, package

SECRET = f"made-up-{uuid.uuid4().hex}"
SIGNS = (SECRET[8:], base64.b64encode(f"ci:{SECRET}".encode()).decode())


def settings_with_secrets(folder, server):
    """The server is at `server` and offers `folder`. Nothing listens at the addresses on port 9."""
    settings = standins.settings("2.14.1")
    login, token, nowhere = f"http://ci:{SECRET}@{server}", f"http://{SECRET}@{server}", f"ci:{SECRET}@127.0.0.1:9"
    archive = shutil.copy(standins.archive("2.14.1"), folder / "source.tar.gz")
    shutil.copytree(bazels.mirror(standins.bazel_of("2.14.1")), folder / "bazel")
    arrays, frames = package(folder, "arrays"), package(folder, "frames")
    return settings | {
        "tf_skip_checks": ["plain-http"],
        "tf_source": f"{login}/{archive.name}?private_token={SECRET}",
        "tf_io_source": f"https://{nowhere}/io.git",
        "tf_bazel_mirror": f"{token}/bazel",
        "tf_debian_mirror": f"https://{nowhere}/debian",
        "tf_debian_snapshot": f"https://{nowhere}",
        "tf_bazel_flags": [*settings["tf_bazel_flags"], f"--remote_header=Authorization=Bearer {SECRET}"],
        "tf_configure_env": {"LOCAL_MIRROR": f"https://{nowhere}", "MIRROR_TOKEN": SECRET},
        "tf_remote_cache_credential": f"ci:{SECRET}",
        "tf_on_finish": ["sh", "-c", 'echo "$HOOK_TOKEN $https_proxy"; false'],
        "tf_constraints": [f"frames @ {login}/{frames.name}"],
        "tf_extra_packages": [
            f"arrays @ http://{server}/{arrays.name}?key={SECRET}",
            f"frames @ {login}/{frames.name}",
        ],
        "tf_wheelhouse_url": f"{login}/wheelhouse",
        "tf_modulefiles": "/opt/modulefiles",
        "tf_network_env": {
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": f"{settings['tf_network_env']['PIP_FIND_LINKS']} {login}/",
            "https_proxy": f"http://{nowhere}",
            "HOOK_TOKEN": SECRET,
        },
    }


@contextlib.contextmanager
def watching_command_lines():
    """Hosts' processes are this machine's too."""
    seen, ended = set(), threading.Event()

    def watch():
        while not ended.wait(0.1):
            seen.update(commands_with(SECRET))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        ended.set()
        watcher.join()


def lines_with_secrets(where, text):
    places = (text.find(sign) for sign in SIGNS)
    return [f"{where}: {text[max(place - 150, 0) : place + 60]}" for place in places if place >= 0]


@pytest.mark.in_turns
def test_no_secret_is_printed_listed_logged_or_left_where_others_can_read(fleet, controller, tmp_path):
    builder, _ = fleet.add("builder", bazel=False), fleet.add("adopter", bazel=False)
    builder.write("/etc/sudoers.d/log", "Defaults logfile=/var/log/sudo.log, loglinelen=0\n", 0o440, root=True)
    ada, leaks = User(builder), []
    (tmp_path / "wheelhouse").symlink_to(controller.wheelhouse)
    wheel = shutil.copy(standins.wheel("A"), tmp_path)

    def run(*argv, fails=False, **options):
        outcome = controller.run(*argv, **options)
        leaks.extend(lines_with_secrets(argv, outcome.output))
        assert fails is None or bool(outcome.status) == fails, f"{argv}: {outcome.output[-3000:]}"
        return outcome

    with serving(tmp_path, SECRET, fleet.address, fleet.network) as server, watching_command_lines() as listed:
        settings = settings_with_secrets(tmp_path, server) | {"ansible_become": True}
        adopted = {"tf_wheel": f"tensorflow @ http://{SECRET}@{server}/{wheel.rpartition('/')[2]}?sig={SECRET}"}
        controller.inventory(settings, hosts={"adopter": adopted})
        role = controller.home / "role.yml"
        role.write_text("- {hosts: builder, gather_facts: false, roles: [tffleet.tensorflow.bazel]}\n")
        run("ansible-playbook", role, "-vvvv")
        run("tffleet", "status", fails=None)
        run("tffleet", "report", "-o", "-")
        built = run("ansible-playbook", "build.yml", "-vvvv", "--diff")
        assert "invocation" in built.output  # a module's arguments, as they also go to the host's syslog
        ada.type("/opt/tffleet/environments/default/bin/python -c 'import arrays, frames, tensorflow'")
        for command in ("plan", "facts", "status", "history", "report", "logs", "cancel", "release", "rollback"):
            run("tffleet", command, "--json", "-vvvv", fails=None)
        for command in (["check"], ["packages"], ["update", "six"], ["sbom", "builder"], ["sbom", "adopter"]):
            run("tffleet", *command, "--json", "-vvvv", fails=None)
        for host in fleet.hosts:
            run("tffleet", "plan", "--offline", "--explain", host)
        run("tffleet", "report", "-o", controller.home / "report.html")
        run("tffleet", "compare", "-vvvv", "-l", "adopter", fails=None)

        # Failures quote more than successes do.
        gone = {"tf_source": f"http://ci:{SECRET}@{server}/gone.git", "tf_wheel": f"a @ http://{server}/a?k={SECRET}"}
        controller.inventory(settings, hosts={"builder": {"tf_source": gone["tf_source"]}, "adopter": gone})
        assert "gone.git" in run("tffleet", "build", "-vvvv", fails=True).output
        run("tffleet", "bundle", controller.home / "bundle", "--on", "builder", "-l", "builder", "-vvvv", fails=True)
        run("tffleet", "report", "-o", "-")

        builder.write("/tmp/signs", "\n".join(SIGNS))
        readable = ada.type("grep -rlsFf /tmp/signs /opt /home /tmp /var/tmp/tffleet-root /var/log", check=False)
        assert "/tmp/signs" in readable.stdout
        leaks += [path for path in readable.stdout.split() if path != "/tmp/signs"]
        leaks += lines_with_secrets("sudo's log", builder.read("/var/log/sudo.log"))
        run("tffleet", "clean", "--older-than", "0", "-vvvv")
        run("tffleet", "uninstall", "--all", "--yes", "-vvvv")

    for path in controller.home.rglob("*"):
        if path.is_file() and path.name != "inventory.yml" and not path.parent.name.startswith("command-"):
            leaks += lines_with_secrets(path, path.read_text(errors="replace"))
    leaks += [*listed, *(tmp_path / "seen").read_text().splitlines()]
    assert not leaks, "\n".join(sorted(set(leaks)))
