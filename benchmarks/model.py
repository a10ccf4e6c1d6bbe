"""A model, not a measurement: the plan's hours against real builds and for the institute, and the controller's link.

The institute's cores, clocks and memory are assumed.
"""

from tests.support.facts import host_facts, python
from tests.support.plans import plan_for

LITE = {"version": "2.14.1", "package": "tflite_runtime", "source": "debian"}
FULL = {"version": "2.8.0", "monolithic": True}
# What docs/performance.md says of each: hours, CPU, cores, MHz, GB, Python, settings
REAL_BUILDS = {
    "Lite on a Zen 5": (898 / 2 / 3600, "zen5", 2, 2600, 24, "3.11.2", LITE),
    "1.15 at -O0": (78 / 60, "skylake-server", 2, 2000, 23, "3.6.15", {"version": "1.15.0-rc3", "xla": False}),
    "2.8 on a Celeron": (16, "braswell", 4, 1600, 8, "3.9.2", FULL),
    "2.8 on a Pi 4": (30, "raspberry-pi-4", 4, 1500, 8, "3.9.2", FULL),
}
# hosts: CPU, cores, MHz, GB, settings
KINDS = {
    "celeron": ("braswell", 4, 1600, 8, {}),
    "desktop1 desktop2 desktop3": ("coffeelake", 6, 3000, 16, {"mkl": True}),
    "desktop4 desktop5": ("coffeelake", 4, 3200, 16, {"mkl": True, "cuda": "auto"}),
    "gruenau": ("core2", 8, 2660, 32, {"mkl": True}),
    "gruenau1": ("sandybridge", 16, 2600, 128, {"mkl": True, "numa": True}),
    "gruenau2 gruenau3 gruenau4": ("skylake-server", 32, 2600, 256, {"mkl": True, "numa": True}),
    "gruenau5 gruenau6 gruenau7 gruenau8": ("ivybridge", 20, 2500, 128, {"mkl": True, "numa": True}),
    "gruenau9": ("skylake-server", 32, 2600, 256, {"mkl": True, "numa": True, "cuda": "auto"}),
}
HOSTS, WHEEL_MB, LINKS_MBIT = 1000, 170, (100, 1000, 10000)
FORKS, INSTALL_SECONDS = 50, 30  # assumed: one host's install and verification


def errors() -> None:
    for name, (real, cpu, cores, mhz, gigabytes, version, settings) in REAL_BUILDS.items():
        facts = host_facts(cpu, cores=cores, mhz=mhz, memory_mb=gigabytes * 1024, pythons=[python(version)])
        hours = plan_for({"host": facts}, **settings).builds[0].hours
        print(f"{name}: planned {hours:.3f} h, took {real:.3f} h, error {hours / real - 1:+.0%}")


def builders() -> None:
    facts, settings = {}, {}
    for hosts, (cpu, cores, mhz, gigabytes, own) in KINDS.items():
        for host in hosts.split():
            facts[host] = host_facts(cpu, cores=cores, mhz=mhz, memory_mb=gigabytes * 1024)
            settings[host] = own
    plan, by_hand = plan_for(facts, settings), 0.0
    for build in plan.builds:
        host = build.hosts[0]
        own = plan_for({host: facts[host]}, settings).builds[0].hours
        print(f"{host}: {own} h on itself, {build.hours} h on {build.builder}")
        by_hand += own
    print(f"each kind in turn: {by_hand:.1f} h; with tffleet's builders: {plan.hours:.1f} h")


def link() -> None:
    working = HOSTS / FORKS * INSTALL_SECONDS
    print(f"{HOSTS} hosts install in {working / 60:.0f} min")
    print(f"the link is the limit below {HOSTS * WHEEL_MB * 8 / working:.0f} Mbit/s")
    for megabits in LINKS_MBIT:
        print(f"sending takes {HOSTS * WHEEL_MB * 8 / megabits / 60:.0f} min at {megabits} Mbit/s")


def main(rounds: int) -> None:
    errors()
    builders()
    link()
