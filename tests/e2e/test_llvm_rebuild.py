"""The counters of a traced, instrumented binary, held against the profile that it wrote."""
import re

import pytest
from harness import compile_program, ptcov, record, run
from llvm_tools import (COVERAGE, NEWEST, VERSIONS, build, cov, llvm_lcov, parse_lcov, profdata,
                        profile_environment, programs, raw_profile, shown)


def trace(binary, *arguments, **options):
    """Return the rebuilt profile, what the main job said, and the program's own profile."""
    own = binary.with_name("own.profraw")
    recording = record(binary.with_name("perf.data"), binary, *arguments,
                       env=profile_environment(own), **options)
    result = ptcov(recording.path, "-o", binary.with_name("ptcov"))
    return binary.with_name("ptcov.profdata"), result.stdout + result.stderr, own


def by_function(version, profile):
    return {(name, digest): counters for name, digest, counters in shown(version, profile)}


def assert_equal(version, rebuilt, own):
    expected = by_function(version, own)
    assert any(any(counters) for counters in expected.values())
    ours = by_function(version, rebuilt)
    assert {function: ours.get(function) for function in expected} == expected


@pytest.mark.parametrize("version, source", programs(["sample.c", "templates.cpp"]))
def test_equals_the_programs_own_profile(tmp_path, version, source):
    binary = build(tmp_path / "program", version, source)
    rebuilt, said, own = trace(binary, 20)
    assert_equal(version, rebuilt, own)
    assert "recovered" not in said
    assert re.search(f"llvm-cov\\S* show {binary} -instr-profile={rebuilt}", said)
    profdata(version, "merge", "-o", tmp_path / "own", own)
    assert cov(version, "show", binary, rebuilt) == cov(version, "show", binary, tmp_path / "own")
    assert llvm_lcov(version, tmp_path / "ptcov.covmap", rebuilt)


@pytest.mark.parametrize("flags", [["-fno-pic", "-no-pie"], ["-fprofile-update=atomic"],
                                   ["-fuse-ld=lld", "-fPIE", "-pie"], ["-g0"]])
def test_other_unoptimised_builds(tmp_path, flags):
    rebuilt, _, own = trace(build(tmp_path / "sample", min(VERSIONS), "sample.c", *flags), 20)
    assert_equal(min(VERSIONS), rebuilt, own)


def test_a_shared_library(tmp_path):
    library = build(tmp_path / "library.so", NEWEST, "library.c", "-shared", "-fPIC")
    binary = build(tmp_path / "sample", NEWEST, "sample.c", "-Wl,--no-as-needed", library)
    rebuilt, _, own = trace(binary, 4)
    assert_equal(NEWEST, rebuilt, own)
    assert "library.c:on_load" in dict(by_function(NEWEST, own).keys())


def test_a_program_that_was_killed(tmp_path):
    binary = build(tmp_path / "sample", NEWEST, "sample.c")
    recording = tmp_path / "perf.data"
    ptcov("record", "--emulate", "-o", recording, "--", binary, 20, "die", status=None,
          env=profile_environment(tmp_path / "none.profraw"))
    assert (tmp_path / "none.profraw").read_bytes() == b""
    ptcov(recording, "--counts-only", "-o", tmp_path / "run")
    ptcov("export", "--format", "llvm", "-o", tmp_path / "run", tmp_path / "run.counts")

    survived = by_function(NEWEST, raw_profile(binary, 20))
    ours = by_function(NEWEST, tmp_path / "run.profdata")
    differences = [(function[0], a - b) for function, counters in survived.items()
                   for a, b in zip(ours[function], counters) if a != b]
    assert differences == [("main", 1)]
    assert re.search(r"\| +1\|\s+raise", cov(NEWEST, "show", binary, tmp_path / "run.profdata"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_choice_without_a_jump_is_reported(tmp_path, version):
    rebuilt, said, own = trace(build(tmp_path / "choices", version, "choices.c"), 12)
    expected, ours = by_function(version, own), by_function(version, rebuilt)
    wrong = {function[0]: (ours[function], counters) for function, counters in expected.items()
             if ours[function] != counters}
    assert wrong == {"choices.c:choice": ([12, 0], [12, 7])}
    assert "cannot be recovered from the trace (choices.c:choice #1)" in said


@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-fno-pic", "-no-pie"]],
                         ids=["pie", "fixed"])
@pytest.mark.parametrize("version", VERSIONS)
def test_optimised_code_is_exact_or_left_out(tmp_path, version, flags):
    binary = build(tmp_path / "choices", version, "choices.c", "-O2", *flags)
    rebuilt, said, own = trace(binary, 12)
    expected, ours = by_function(version, own), by_function(version, rebuilt)
    left_out = {function[0] for function in expected if function not in ours}
    assert "choices.c:loop" in left_out and "choices.c:plain" not in left_out
    assert all(ours.get(function, counters) == counters for function, counters in expected.items())
    assert all(f"{name} #" in said for name in left_out)

    result = run(f"llvm-cov-{version}", "export", "-format=lcov", binary, "-instr-profile", rebuilt)
    assert f"{len(left_out)} functions have mismatched data" in result.stderr
    [source] = parse_lcov(result.stdout).values()
    assert "choices.c:plain" in dict(source.functions)
    assert left_out.isdisjoint(dict(source.functions))


def test_gaps_lower_counts_but_hide_no_function(tmp_path):
    binary = build(tmp_path / "sample", NEWEST, "sample.c")
    rebuilt, said, own = trace(binary, 3000, flags=["--set", "overflow-every=2000"])
    assert "overflow" in said and "recovered" not in said
    ours, expected = by_function(NEWEST, rebuilt), by_function(NEWEST, own)
    pairs = [pair for function in expected for pair in zip(ours[function], expected[function])]
    assert all(a <= b for a, b in pairs) and 0 < sum(a for a, _ in pairs) < sum(b for _, b in pairs)


def test_code_outside_a_filter_is_not_shown_as_missed(tmp_path):
    binary = build(tmp_path / "sample", NEWEST, "sample.c")
    rebuilt, said, own = trace(binary, 20, flags=["--filter", f"filter classify @ {binary}"])
    ours, expected = by_function(NEWEST, rebuilt), by_function(NEWEST, own)
    [kept] = ours.keys() & expected.keys()
    assert kept[0] == "sample.c:classify" and ours[kept] == expected[kept]
    assert "an address filter hid" in said


def test_mcdc_vectors_are_reported(tmp_path):
    binary = build(tmp_path / "sample", NEWEST, "sample.c", "-fcoverage-mcdc")
    rebuilt, said, own = trace(binary, 20)
    assert_equal(NEWEST, rebuilt, own)
    assert "MC/DC test vectors cannot be recovered" in said
    assert "Coverage for Decision: 0.00%" in cov(NEWEST, "show", binary, rebuilt, "-show-mcdc")


@pytest.mark.parametrize("flags, reason", [
    (["-m32"], "not an x86-64 binary"),
    (["-mllvm", "-enable-single-byte-coverage"], "not 64-bit counters"),
])
def test_what_cannot_be_rebuilt_is_named(tmp_path, flags, reason):
    binary = build(tmp_path / "sample", NEWEST, "sample.c", instrument=COVERAGE + flags)
    rebuilt, said, _ = trace(binary, 3)
    assert reason in said and f"show {binary} " not in said
    assert llvm_lcov(NEWEST, tmp_path / "ptcov.covmap", rebuilt)


def test_a_plain_binary_gets_no_second_command(tmp_path):
    binary = compile_program(tmp_path / "sample", "llvm/sample.c")
    assert trace(binary, 3)[1].count("-instr-profile") == 1
