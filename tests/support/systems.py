"""The facts of current distributions as they are installed, with their own GCC, binutils, glibc and Python."""

from tests.support.facts import compiler, gpu, host_facts, python

# name: os-release's ID and VERSION_ID, the family, GCC, binutils, glibc, Python
SYSTEMS = {
    "ubuntu-22.04": ("ubuntu", "22.04", "debian", "11.4.0", "2.38", "2.35", "3.10.12"),
    "ubuntu-24.04": ("ubuntu", "24.04", "debian", "13.3.0", "2.42", "2.39", "3.12.3"),
    "debian-12": ("debian", "12", "debian", "12.2.0", "2.40", "2.36", "3.11.2"),
    "debian-13": ("debian", "13", "debian", "14.2.0", "2.44", "2.41", "3.13.5"),
    "rhel-8": ("rhel", "8.10", "redhat", "8.5.0", "2.30", "2.28", "3.6.8"),
    "rhel-9": ("rocky", "9.6", "redhat", "11.5.0", "2.35", "2.34", "3.9.21"),
    "rhel-10": ("almalinux", "10.0", "redhat", "14.2.1", "2.41", "2.39", "3.12.9"),
    "fedora-42": ("fedora", "42", "redhat", "15.1.1", "2.44", "2.41", "3.13.5"),
}


def system(name, cpu="sapphirerapids", conda=True, capability=None, **overrides):
    identifier, version, family, gcc, binutils, glibc, python_version = SYSTEMS[name]
    facts = {
        "os": {"id": identifier, "version": version, "family": family},
        "libc": glibc,
        "compilers": [compiler(gcc, path="/usr/bin/gcc", assembler=binutils)],
        "pythons": [python(python_version, "/usr/bin/python3")],
        **({} if conda else {"conda": None}),
        **({"gpus": [gpu(capability)], "driver": "580.65.06"} if capability else {}),
    }
    return host_facts(cpu, **facts | overrides)


def plain_request(row, facts):
    """Settings that name only the release of this row, and a Python where the host's does not suit it."""
    first, last = (tuple(map(int, version.split("."))) for version in row.pythons.split()[-1].split("-"))
    own = tuple(map(int, facts["pythons"][0]["version"].split(".")[:2]))
    return {
        "version": f"{row.series}.0",
        **({} if first <= own <= last else {"python": "{}.{}".format(*last)}),
        **({"cuda": True} if facts["gpus"] else {}),
    }
