import json
import re
from pathlib import Path

import archspec.cpu
import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.filter.cpu_flags import cpu_flags
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.versions import numbers
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.catalog import DESIGNS, cpu_named, features_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.features import FEATURES, Cpu, usable
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.flags import flags_for
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.target import cpu_from_cpuinfo, target_cpu
from tests.support.facts import CPUS, cpuinfo, host_facts


def probed(cpu, without=()):
    return target_cpu(None, host_facts(cpu, without))


@pytest.mark.parametrize(
    ("names", "flags"),
    [
        (["Ivy Bridge", "ivybridge", "IVY-BRIDGE", " ivy_bridge ", "Intel Ivy Bridge-EP"], "-march=ivybridge"),
        (
            ["Skylake", "Skylake (desktop)", "Skylake (desktop: no AVX-512)", "Coffee Lake", "Kaby Lake-S"],
            "-march=skylake",
        ),
        (
            ["Skylake (server)", "skylake-avx512", "skylake_avx512", "Skylake-SP", "Xeon Skylake"],
            "-march=skylake-avx512",
        ),
        (["Clovertown", "Core 2", "Intel(R) Core(TM)2 Duo", "-march=core2"], "-march=core2 -mno-sse4.2"),
        (["Penryn", "Harpertown"], "-march=core2 -msse4.1 -mno-sse4.2"),
        (["Braswell", "Airmont", "Celeron N3150"], "-march=silvermont"),
        (["x86-64-v3", "x86_64_v3"], "-march=x86-64-v3"),
        (["Zen", "Zen+", "znver1"], "-march=znver1"),
        (["Zen 2", "zen2", "AMD EPYC Rome"], "-march=znver2"),
        (["Cortex-A72", "cortex_a72", "Raspberry Pi 4"], "-march=armv8-a+crc"),
        (["Graviton2", "AWS Graviton 2", "neoverse_n1"], "-march=armv8.2-a+fp16+rcpc+dotprod+aes+sha2"),
        (["Raspberry Pi 2"], "-march=armv7-a -mfpu=neon-vfpv4"),
    ],
)
def test_every_spelling_of_a_cpu_gives_its_plain_flags(names, flags):
    assert {name: " ".join(cpu_flags(name, gcc="12.2")) for name in names} == dict.fromkeys(names, flags)


def test_every_name_and_alias_in_the_catalog_means_its_own_row():
    for design in DESIGNS.values():
        for name in filter(None, [design.name, design.march, *design.aliases.split(", ")]):
            assert cpu_named(name).name == design.name
        assert usable(cpu_named(design.name).architecture, features_of(design)) == features_of(design)


def test_every_name_that_archspec_has_for_these_architectures_is_known():
    for name, target in archspec.cpu.TARGETS.items():
        if target.family.name in ("x86_64", "aarch64"):
            assert cpu_named(name).architecture == target.family.name


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(FleetError, match="Did you mean Ivy Bridge") as caught:
        target_cpu("Ivy Brigde", None)
    assert caught.value.cause == "bad-setting"


@pytest.mark.parametrize(
    ("cpu", "name"),
    [
        ("core2", "Clovertown"),
        ("nehalem", "Nehalem"),
        ("braswell", "Braswell"),
        ("apollolake", "Apollo Lake"),
        ("jasperlake", "Jasper Lake"),
        ("sandybridge", "Sandy Bridge"),
        ("ivybridge", "Ivy Bridge"),
        ("haswell", "Haswell"),
        ("broadwell", "Broadwell"),
        ("coffeelake", "Coffee Lake"),
        ("skylake-server", "Skylake (server)"),
        ("cascadelake", "Cascade Lake"),
        ("sapphirerapids", "Sapphire Rapids"),
        ("arrowlake", "Arrow Lake"),
        ("k10", "K10"),
        ("bulldozer", "Bulldozer"),
        ("piledriver", "Piledriver"),
        ("zen", "Zen"),
        ("zen3", "Zen 3"),
        ("zen3-virtual", "Zen 3"),
        ("zen4", "Zen 4"),
        ("zen5", "Zen 5"),
        ("raspberry-pi-4", "Raspberry Pi 4"),
        ("graviton", "Graviton"),
        ("graviton2", "Graviton 2"),
    ],
)
def test_a_real_cpu_is_the_same_whether_probed_or_declared(cpu, name):
    assert probed(cpu) == target_cpu(name, None) == target_cpu(name, host_facts(cpu))


@pytest.mark.parametrize(
    ("builder", "target", "covers"),
    [
        ("skylake-server", "ivybridge", True),
        ("skylake-server", "core2", True),
        ("skylake-server", "braswell", True),
        ("zen3", "coffeelake", True),
        ("zen4", "cascadelake", True),
        ("graviton2", "raspberry-pi-4", True),
        ("coffeelake", "skylake-server", False),
        ("haswell", "braswell", False),  # PREFETCHW
        ("sandybridge", "braswell", False),  # MOVBE
        ("sapphirerapids", "zen", False),  # SSE4a
        ("zen4", "piledriver", False),  # FMA4 and XOP
        ("pentium-without-avx", "sandybridge", False),
    ],
)
def test_a_builder_covers_the_cpus_whose_code_it_can_run(builder, target, covers):
    assert (probed(builder).features >= probed(target).features) == covers


def test_what_firmware_and_kernels_hide_changes_nothing():
    hidden = ["rtm", "hle", "mpx", "pku", "ospke", "rdseed", "rdrand", "xsaves", "md_clear", "pti", "vmx"]
    assert probed("cascadelake", hidden).to_json() == probed("cascadelake").to_json()


@pytest.mark.parametrize(
    ("declared", "cpu", "lacks"),
    [
        ("Skylake (server)", "coffeelake", "avx512f"),
        ("Coffee Lake", "pentium-without-avx", "avx"),
        ("Clovertown", "qemu64", "ssse3"),
        ("Graviton 2", "raspberry-pi-4", "dotprod"),
        ("Haswell", "graviton2", "aarch64"),
    ],
)
def test_a_declared_cpu_that_the_host_cannot_run_is_an_error(declared, cpu, lacks):
    with pytest.raises(FleetError, match=lacks) as caught:
        target_cpu(declared, host_facts(cpu))
    assert caught.value.cause == "illegal-instruction"


def test_a_declared_cpu_with_aes_switched_off_gets_a_wheel_without_it():
    cpu = target_cpu("Ivy Bridge", host_facts("ivybridge", without=["aes"]))
    assert flags_for(cpu, "gcc", "7.3") == ["-march=ivybridge", "-mno-aes"]


def test_extensions_of_a_masked_avx_are_not_used():
    assert not {"avx2", "fma", "f16c", "avx512f"} & probed("skylake-server", ["avx"]).features


def test_only_what_every_processor_has_counts():
    assert cpu_from_cpuinfo(cpuinfo("skylake-server") + "\r\n" + cpuinfo("haswell")) == cpu_named("Haswell")


@pytest.mark.parametrize(
    ("name", "gcc", "first"),
    [
        ("Haswell", "4.8", "-march=core-avx2"),
        ("Sandy Bridge", "4.8.5", "-march=corei7-avx"),
        ("Skylake (server)", "5.4", "-march=broadwell"),
        ("Skylake (server)", "6", "-march=skylake-avx512"),
        ("Zen 4", "12.2", "-march=znver3"),
        ("Zen 4", 12.3, "-march=znver4"),
    ],
)
def test_a_compiler_that_is_too_old_gets_the_best_name_that_it_knows(name, gcc, first):
    assert cpu_flags(name, gcc=gcc)[0] == first


@pytest.mark.parametrize("kind", ["gcc", "clang"])
def test_no_march_is_given_to_a_major_version_before_archspec_says_it_came(kind):
    ours = {design.march: getattr(design, kind) for design in DESIGNS.values() if getattr(design, kind) != "0"}
    theirs = [
        (row.get("name", target.name), row["versions"].split(":")[0])
        for target in archspec.cpu.TARGETS.values()
        for row in target.compilers.get(kind, ())
        if target.family.name == "x86_64" and "-march={name}" in row["flags"]
    ]
    firsts = {march: min(numbers(first)[:1] for name, first in theirs if name == march) for march in dict(theirs)}
    assert len(ours.keys() & firsts) > 15
    assert [march for march in ours.keys() & firsts if numbers(ours[march])[:1] < firsts[march]] == []


def test_an_architecture_without_a_table_gets_the_compilers_default():
    cpu = target_cpu(None, host_facts(architecture="ppc64le", cpuinfo="cpu : POWER9\n"))
    assert (cpu.architecture, flags_for(cpu, "gcc", "12")) == ("ppc64le", [])


def test_nothing_is_known_without_a_name_or_facts():
    assert target_cpu(None, None) is None


@pytest.mark.parametrize(
    ("cpu", "gcc"), [("", "12"), (None, "12"), ("model name : x", "12"), ("Zen", "4.4"), ("Zen", "")]
)
def test_the_filter_refuses_bad_input_with_a_remedy(cpu, gcc):
    with pytest.raises(AnsibleFilterError, match="Remedy"):
        cpu_flags(cpu, gcc=gcc)


@st.composite
def masked_hosts(draw):
    cpu = draw(st.sampled_from(sorted(CPUS)))
    return host_facts(cpu, draw(st.sets(st.sampled_from(CPUS[cpu][1][2:]), max_size=12)))


compilers = st.tuples(st.just("gcc"), st.sampled_from(["4.8", "5", "7.3.1", "10.3", "12.2", "15"])) | st.tuples(
    st.just("clang"), st.sampled_from(["3.9", "9", "17.0.6", "21"])
)


@given(masked_hosts(), compilers)
def test_flags_name_only_what_the_cpu_has_and_do_not_depend_on_its_name(facts, compiler):
    cpu = target_cpu(None, facts)
    flags = flags_for(cpu, *compiler)
    named = {flag[2:] for flag in flags} | set(flags[0].split("+"))
    assert named & FEATURES[cpu.architecture].keys() <= cpu.features
    assert ("-mno-sse4.2" in flags) == (cpu.architecture == "x86_64" and "sse4.2" not in cpu.features)
    assert flags == flags_for(Cpu.from_json(json.loads(json.dumps({**cpu.to_json(), "name": "?"}))), *compiler)


@given(masked_hosts())
def test_a_host_can_be_declared_as_the_name_that_it_is_given(facts):
    cpu = target_cpu(None, facts)
    assert target_cpu(cpu.name, facts).features <= cpu.features


@given(st.text(max_size=30))
def test_any_text_gives_flags_or_a_clear_error(text):
    try:
        assert cpu_flags(text)[0].startswith("-march=")
    except AnsibleFilterError as error:
        assert "tf_cpu" in str(error)


@pytest.mark.parametrize(
    "gcc", [9, 9.4, "9.4.0-1", "gcc-9", "GCC 9.4", "x86_64-linux-gnu-gcc-9", "gcc (Red Hat 12.1-3) 9.4.0 20210601"]
)
def test_a_compilers_version_is_read_as_people_and_the_compiler_write_it(gcc):
    assert cpu_flags("Zen 3", gcc=gcc) == ["-march=znver2", "-mvaes", "-mvpclmulqdq"]


@pytest.mark.parametrize("name", ["auto", "Native", "-march=native"])
def test_the_hosts_own_cpu_is_no_name(name):
    with pytest.raises(AnsibleFilterError, match=r"no host.*/proc/cpuinfo"):
        cpu_flags(name)


def test_the_manuals_names_and_flags_are_true():
    page = (Path(__file__).parents[3] / "docs/cpus.md").read_text()
    names, flags = (re.search(rf"## {title}\n.*?-\|\n(.*?)\n\n", page, re.S)[1] for title in ("Names", "Flags"))
    assert all(cpu_named(name) for line in names.splitlines() for name in line.split("|")[2].split(","))
    for _, name, gcc, expected, _ in (line.split("|") for line in flags.splitlines()):
        assert cpu_flags(name, gcc=gcc.strip()) == expected.strip(" `").split()


@pytest.mark.parametrize(("part", "name"), [("0xd0b", "Cortex-A76+crypto"), ("0xd0c", "Neoverse N1")])
def test_a_raspberry_pi_5_is_told_from_a_server_with_the_same_features(part, name):
    cpu = cpu_from_cpuinfo(f"{cpuinfo('graviton2')}CPU part\t: {part}\n")
    assert (cpu.name, cpu.features) == (name, cpu_named("Raspberry Pi 5").features)
    assert cpu_named(name).features == cpu.features
