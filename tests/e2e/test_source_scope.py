"""Which code a report is about, where its sources are, and what explain says."""
import re
import shutil

import pytest
from harness import compile_program, ptcov, record, run
from source_support import (FLOW, SOURCES, UNKNOWN, build_and_trace, check_comments, line_of,
                            report, trace)

ALL = ["flow.c", "other.c", "shared.h"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A program and its library, under a path with a space and a non-ASCII letter."""
    root = tmp_path_factory.mktemp("scope") / "zoë's project"
    (root / "source").mkdir(parents=True)
    for name in ALL:
        shutil.copy(SOURCES / name, root / "source")
    run("gcc", "-g", "-shared", "-fPIC", "source/other.c", "-o", "libother.so", cwd=root)
    run("gcc", "-g", "source/flow.c", "-L.", "-lother", "-Wl,-rpath,$ORIGIN", "-o", "flow_test",
        cwd=root)
    trace(root / "flow_test")
    return root


@pytest.fixture
def counts(project):
    return project / "flow_test.counts"


def explain(counts, source, text, *flags):
    return ptcov("explain", f"{source.name}:{line_of(source, text)}", counts, *flags).stdout


def verdict(*arguments):
    return re.match(r".*?:\d+: (.*)", explain(*arguments))[1]


def test_default_scope_is_the_users_code(project, counts):
    found = report(counts)
    assert sorted(found.files) == [str(project / "source" / name) for name in ALL]
    check_comments(found, *FLOW, SOURCES / "shared.h")


@pytest.mark.parametrize("flags, names, clamps", [
    (["--include", "*.h"], ["shared.h"], 4),
    (["--include", "source"], ALL, 4),
    (["--include", "./source/"], ALL, 4),
    (["--include", "zoë's project/*"], ALL, 4),
    (["--exclude", "other.c"], ["flow.c", "shared.h"], 4),
    (["--exclude", "ther.c"], ALL, 4),
    (["--include", "source", "--exclude", "*.c"], ["shared.h"], 4),
    (["--include", "libother.so"], ["other.c", "shared.h"], 1),
    (["--exclude", "lib*.so"], ["flow.c", "shared.h"], 3),
    (["--include", "flow_test", "--include", "*.h"], ["shared.h"], 3),
    # This matches the program too, but its copy of the header must not go with it.
    (["--exclude", "flow*"], ["other.c", "shared.h"], 4),
])
def test_patterns(counts, flags, names, clamps):
    found = report(counts, *flags)
    assert (found.names(), found.functions("shared.h")) == (names, {"clamp": clamps})


@pytest.mark.parametrize("flags, status, message", [
    (["--include", "nothing"], 1, "match no code"),
    (["--path-map", "nothing"], 2, "OLD=NEW"),
    (["--object", "nothing"], 1, "nothing: No such file"),
])
def test_bad_scope(counts, flags, status, message):
    assert message in ptcov("export", "--format", "lcov", counts, *flags, status=status).stderr


def test_system_header_needs_include(tmp_path):
    source = tmp_path / "swap.c"
    source.write_text("#include <byteswap.h>\nint main(int n, char **v) { return !bswap_32(n); }\n")
    counts = build_and_trace(tmp_path, source)
    assert report(counts).names() == ["swap.c"]
    [function] = report(counts, "--include", "/usr/include").file("byteswap.h")["functions"]
    assert (function["name"], function["count"]) == ("__bswap_32", 1)
    assert ": excluded: system code" in ptcov("explain", f"byteswap.h:{function['line']}",
                                              counts).stdout


def test_object_is_added_at_zero_and_once(project, counts, tmp_path):
    unloaded = compile_program(tmp_path / "libtails.so", "-shared", "-fPIC", SOURCES / "tails.c")
    found = report(counts, "--object", unloaded, "--object", project / "libother.so")
    assert found.functions("tails.c") == {"note": 0, "main": 0}
    assert set(found.lines("tails.c").values()) == {0}
    check_comments(found, *FLOW, SOURCES / "shared.h")


def test_header_reached_through_a_link_is_one_file(tmp_path):
    shutil.copytree(SOURCES, tmp_path / "source")
    (tmp_path / "link").symlink_to("source")
    found = report(build_and_trace(tmp_path, tmp_path / "link/flow.c", tmp_path / "source/other.c"))
    assert found.functions("shared.h") == {"clamp": 4}


@pytest.mark.parametrize("prefix", ["/built/here", "."])
def test_moved_sources(tmp_path, prefix):
    counts = build_and_trace(tmp_path, *FLOW, f"-ffile-prefix-map={SOURCES.parent}={prefix}")
    lost = report(counts, cwd=tmp_path)
    assert f"{prefix}/source/flow.c".removeprefix("./") in lost.files
    assert lost.warnings.count("source not found") == 1 and "--path-map" in lost.warnings
    found = report(counts, "--path-map", "/built/he=/wrong", "--path-map",
                   f"{prefix}={SOURCES.parent}", cwd=tmp_path)
    assert sorted(found.files) == [str(SOURCES / name) for name in ALL] and not found.warnings


@pytest.mark.parametrize("compiler, sign", [("clang-14", "checksum differs"), ("gcc", "too short")])
def test_changed_source(tmp_path, compiler, sign):
    source = shutil.copy(SOURCES / "tails.c", tmp_path)
    counts = build_and_trace(tmp_path, source, compiler=compiler)
    assert not report(counts).warnings
    (tmp_path / "tails.c").write_text("int main;\n")
    assert report(counts).warnings.count(sign) == 1


MARKED = """volatile int sink;
void hidden(void) { sink = 1; } // TOOL_EXCL_LINE
int main(void) {
    if (sink) sink = 2; /* TOOL_EXCL_BR_LINE */
    if (sink) sink = 3; // TOOL_EXCL_START
    if (sink) sink = 4;
    // TOOL_EXCL_STOP
    if (sink) sink = 5;
    // TOOL_EXCL_BR_START
    if (sink) sink = 6;
    // TOOL_EXCL_BR_STOP
    if (sink) sink = 7;
    return 0; }
"""


@pytest.mark.parametrize("tool, start, newline", [("LCOV", "", "\n"), ("GCOVR", "\ufeff", "\r\n")])
def test_exclusion_markers(tmp_path, tool, start, newline):
    source = tmp_path / "marked.c"
    source.write_text(start + MARKED.replace("TOOL", tool), encoding="utf-8", newline=newline)
    counts = build_and_trace(tmp_path, source)
    found = report(counts)
    assert sorted(found.lines("marked.c")) == [3, 4, 8, 10, 12, 13] and not found.warnings
    assert [branch["line"] for branch in found.file("marked.c")["branches"]] == [8, 12]
    assert found.functions("marked.c") == {"main": 1}
    assert verdict(counts, source, "sink = 4") == "excluded by a marker in the source"

    ptcov("export", "--format", "llvm", "-o", tmp_path / "out", counts)
    shown = run("llvm-cov-14", "show", tmp_path / "out.covmap",
                f"-instr-profile={tmp_path}/out.profdata").stdout
    assert re.findall(r"(\d+)\| +\d+\|", shown) == ["3", "4", "8", "10", "12", "13"]


def test_unpaired_markers_exclude_nothing(tmp_path):
    source = tmp_path / "marked.c"
    source.write_text(MARKED.replace("TOOL_EXCL_STOP", "").replace("TOOL_EXCL_BR_START", "")
                      .replace("TOOL", "LCOV"))
    found = report(build_and_trace(tmp_path, source))
    assert "marked.c:5: EXCL_START is never closed" in found.warnings
    assert "marked.c:11: EXCL_BR_STOP without" in found.warnings
    assert sorted(found.lines("marked.c")) == [3, 4, 5, 6, 8, 10, 12, 13]


def test_binary_without_debug_information_gives_functions(tmp_path):
    program = compile_program(tmp_path / "program", *FLOW)
    run("strip", "--strip-debug", program)
    found = report(trace(program))
    file = found.file("program (symbols)")
    counts = [(function["name"], function["count"]) for function in file["functions"]]
    assert {("choose", 9), ("never_called", 0), ("same_name", 12), ("same_name", 1)} <= set(counts)
    assert not file["lines"]
    assert "-g" in found.warnings and "from its symbols" in found.warnings


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_functions_without_lines_are_named_unless_they_are_the_runtime(tmp_path, flags):
    early = tmp_path / "early.c"
    early.write_text("#include <stdlib.h>\nstatic void late(void) {}\n"
                     "__attribute__((constructor)) static void early(void) { atexit(late); }\n")
    other = compile_program(tmp_path / "other.o", "-c", FLOW[1], "-g0")
    found = report(build_and_trace(tmp_path, FLOW[0], early, other, *flags))
    assert "are left out: clamp, same_name, other;" in found.warnings
    assert found.names() == ["early.c", "flow.c", "shared.h"]


def test_binary_without_symbols_gives_addresses(tmp_path):
    counts = build_and_trace(tmp_path, *FLOW, "-s")
    message = ptcov("export", "--format", "lcov", counts, status=1).stderr
    assert f"{tmp_path}/program: no debug information" in message and "--format insns" in message
    assert f"{tmp_path}/program\t" in ptcov("export", "--format", "insns", counts).stdout


def test_library_without_debug_information_is_named(project, counts, tmp_path):
    symfs = tmp_path / str(project)[1:]
    shutil.copytree(project, symfs)
    run("strip", "--strip-debug", symfs / "libother.so")
    hidden = project.rename(project.with_name("hidden"))
    flags = ["--symfs", tmp_path, "--path-map", f"{project}={hidden}"]
    try:
        found = report(hidden / counts.name, *flags)
        named = report(hidden / counts.name, *flags, "--include", "libother.so")
    finally:
        hidden.rename(project)
    assert found.names() == ["flow.c", "shared.h"]
    assert found.warnings.count("libother.so: no debug information") == 1
    assert "3 of 3 functions ran; --include libother.so lists them" in found.warnings
    assert named.functions("libother.so (symbols)")["other"] == 1


def test_code_outside_a_filter_is_unknown(tmp_path):
    program = compile_program(tmp_path / "program", *FLOW)
    counts = trace(program, flags=["--filter", f"filter choose @ {program}"])
    found = report(counts)
    functions = found.functions("flow.c")
    assert functions.pop("choose") == 9 and set(functions.values()) == {UNKNOWN}
    assert set(found.lines("other.c").values()) == {UNKNOWN}
    assert found.lines("flow.c")[line_of(FLOW[0], "sink = 65")] == 0
    assert "cannot tell whether it ran\n  An address filter" in explain(counts, FLOW[0], "x * 3")


def test_zero_in_a_trace_with_gaps_is_not_observed(tmp_path):
    counts = trace(compile_program(tmp_path / "program", *FLOW),
                   flags=["--set", "overflow-every=20000"])
    text = explain(counts, FLOW[0], "x * 3")
    assert ": not observed: " in text and "overflow" in text


def test_explain_gives_verdicts(counts):
    assert verdict(counts, FLOW[0], "sink = 21") == "ran 2 times"
    assert verdict(counts, FLOW[0], "sink = 65") == "did not run"
    assert verdict(counts, FLOW[0], "#include <setjmp").startswith("has no code")
    assert verdict(counts, FLOW[0], "sink = 21", "--exclude", "flow.c").startswith("excluded by")


def test_explain_lists_instructions_as_objdump_does(project, counts):
    line = line_of(FLOW[0], "i == 5")
    listing = run("objdump", "-dl", "--no-show-raw-insn", project / "flow_test").stdout
    parts = re.findall(rf"flow\.c:{line}\b.*\n((?: +[0-9a-f]+:.*\n)+)", listing)
    expected = re.findall(r"(?m)^ +([0-9a-f]+):", "".join(parts))
    text = explain(counts, FLOW[0], "i == 5")
    rows = re.findall(r"(?m)^ +0x([0-9a-f]+) +\d+ +(\d+)  ", text)
    assert rows == list(zip(expected, ["6", "6", "4", "4"], strict=True))
    assert "[taken 2, not taken 4]" in text


def test_explain_lists_inlined_copies(tmp_path):
    source = SOURCES / "optimized.c"
    counts = build_and_trace(tmp_path, "-O2", source)
    text = explain(counts, source, "x > 1000")
    assert ": ran 10 times" in text
    for call in "inlined(i)", "inlined(-i)":
        assert f"inlined, inlined into main at optimized.c:{line_of(source, call)}" in text
    assert "(inlined call of inlined)" in explain(counts, source, "inlined(i)")


@pytest.mark.parametrize("operands, status, message", [
    (["flow.c"], 2, "FILE:LINE"), (["flow.c:0"], 2, "FILE:LINE"),
    (["low.c:1"], 1, "no binary in scope has code"),
    (["flow.c:1", "--label", "none"], 1, "no such label"),
])
def test_explain_refuses(counts, operands, status, message):
    assert message in ptcov("explain", counts, *operands, status=status).stderr


def test_imported_counts_follow_the_scope(tmp_path):
    (tmp_path / "kept.c").write_text("one\ntwo // LCOV_EXCL_LINE\n")
    (tmp_path / "in.info").write_text("".join(f"SF:/old/{name}\nDA:1,5\nDA:2,0\nend_of_record\n"
                                              for name in ("kept.c", "dropped.c")))
    ptcov("import", "-o", tmp_path / "in.counts", tmp_path / "in.info")
    found = report(tmp_path / "in.counts", "--path-map", f"/old={tmp_path}", "--exclude", "drop*")
    assert list(found.files) == [str(tmp_path / "kept.c")] and found.lines("kept.c") == {1: 5}


def test_missing_program_is_the_cause_of_an_empty_report(tmp_path):
    program = compile_program(tmp_path / "program", *FLOW)
    recording = record(tmp_path / "perf.data", program)
    program.unlink()
    result = ptcov(recording.path, "-o", tmp_path / "out", status=1)
    last = result.stderr.splitlines()[-1]
    assert str(program) in last and "decode the recording again" in last
