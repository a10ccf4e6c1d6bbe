"""Rollouts of the official wheel to five hosts, against `copy`, uv and `import`, with and without a limit on the link.

Each contender starts from fresh hosts, which have the dependencies in a local folder. The limit is on all that the
controller sends, and is for five hosts what 1 Gbit/s is for fifty.
"""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measure import in_turn, report, seconds
from tests.support import standins, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet

HOSTS = 5
# NEW stands for a rebuild: its two large libraries and one small dependency differ, and little else.
OLD, NEW = "tensorflow-cpu==2.15.0", "tensorflow-cpu==2.15.1"
SMALL = "urllib3==1.26.20"
LIMIT = "tc qdisc add dev hub root tbf rate 100mbit burst 256kb latency 100ms"
HOME = "/home/tf"
PYTHON = f"{HOME}/env/bin/python"
HOUR = 3600


def dependencies() -> list[Path]:
    wheels = [tools.pypi_wheels(requirement, "setuptools<81") for requirement in (OLD, NEW)]
    return [*wheels, tools.pypi_wheels(SMALL), tools.pypi_wheels("pyzstd")]


class Trial:
    def __init__(self, fleet: Fleet, hosts: int = HOSTS) -> None:
        self.hosts = [fleet.add(f"node{number}") for number in range(hosts)]
        self.controller = Controller(fleet)
        network = standins.settings("2.14.1")["tf_network_env"]
        folders = [*network["PIP_FIND_LINKS"].split(), *map(str, dependencies())]
        self.uv_options = ["--no-index", *(f"--find-links={folder}" for folder in folders)]
        network |= {"PIP_FIND_LINKS": " ".join(folders), "UV_PYTHON_DOWNLOADS": "never"}
        self.controller.inventory(
            {"tf_install_path": f"{HOME}/env", "tf_python": tools.SYSTEM_PYTHON, "tf_network_env": network}
        )

    def play(self, playbook: str, **variables: object) -> float:
        return seconds(lambda: self.controller.playbook(playbook, extra=variables, timeout=HOUR).succeeded())

    def by_hand(self, requirement: str, *installer: object) -> float:
        wheel = tools.pypi_wheel(requirement)
        return self.play("benchmarks/baselines/install.yml", wheel=wheel, folder=HOME, installer=installer)

    def make_environments(self) -> None:
        for host in self.hosts:
            host.run([tools.SYSTEM_PYTHON, "-m", "venv", "env"])

    def check(self, requirement: str) -> None:
        name, version = requirement.split("==")
        program = f"import importlib.metadata as m; print(m.version({name!r}))"
        assert self.hosts[-1].run([PYTHON, "-c", program]).stdout.strip() == version


def with_tffleet(trial: Trial, limited: bool) -> dict[str, float]:
    roll_out = partial(trial.play, "playbooks/rollout.yml", tf_wheel=tools.pypi_wheel(OLD))
    figures = {"first rollout": roll_out()}
    if limited:
        figures["upgrade"] = roll_out(tf_wheel=tools.pypi_wheel(NEW))
        trial.check(NEW)
    else:
        figures["update"] = roll_out(tf_constraints=[SMALL])
        trial.check(SMALL)
        figures["rollback"] = trial.play("playbooks/rollback.yml", tf_wheel=tools.pypi_wheel(OLD))
    return figures


def with_uv(trial: Trial, limited: bool) -> dict[str, float]:
    trial.make_environments()
    with zipfile.ZipFile(tools.pypi_wheel("uv")) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/uv"))
        uv = Path(wheel.extract(name, trial.controller.fleet.public))
    uv.chmod(0o755)
    installer = (uv, "pip", "install", "--python", PYTHON, *trial.uv_options)
    figures = {"first rollout": trial.by_hand(OLD, *installer)}
    if limited:
        figures["upgrade"] = trial.by_hand(NEW, *installer)
    trial.check(NEW if limited else OLD)
    return figures


def on_fresh_hosts(contender: Callable[[Trial, bool], dict[str, float]], limited: bool) -> dict[str, float]:
    with Fleet() as fleet:
        if limited:
            fleet.run(LIMIT.split())
        return contender(Trial(fleet), limited)


def main(rounds: int) -> None:
    for requirement in (OLD, NEW):
        tools.pypi_wheel(requirement)
    dependencies()
    for link, limited in {"no limit": False, "100 Mbit/s": True}.items():
        contenders = {"tffleet": with_tffleet, "uv": with_uv}
        figures = in_turn({name: partial(on_fresh_hosts, one, limited) for name, one in contenders.items()}, rounds)
        ours, theirs = (
            {step: [row[step] for row in figures[name]] for step in figures[name][0]} for name in contenders
        )
        for step, times in ours.items():
            if step in theirs:
                report(f"{link}, {step}, uv over tffleet", theirs[step], times)
            else:
                report(f"{link}, {step} over the first rollout", times, ours["first rollout"])
