"""import, held against llvm-cov and gcov, and its counts combined with traced ones."""
import json
import re
from collections import Counter

import pytest
from harness import PROGRAMS, PTCOV, compile_program, ptcov, record, run
from llvm_tools import (NEWEST, VERSIONS, build, cov, fails, llvm_lcov, our_sources, profdata,
                        programs, raw_profile)

SAMPLE = str(PROGRAMS / "llvm/sample.c")


def imported(folder, *arguments):
    counts = folder / "imported.counts"
    assert ptcov("import", "-o", counts, *arguments).stderr == ""
    return our_sources("--include", "*", counts)


def assert_agrees(folder, version, binary, raw):
    profdata(version, "merge", "-o", folder / "indexed", raw)
    theirs = llvm_lcov(version, binary, folder / "indexed")
    ours = imported(folder, binary, raw)
    assert ours.keys() == theirs.keys() != set()
    for path, source in theirs.items():
        assert ours[path].lines == source.lines
        assert ours[path].functions == sorted((name.rpartition(":")[2], count)
                                              for name, count in source.functions)
    return ours, theirs


@pytest.mark.parametrize("version, source", programs(["sample.c", "templates.cpp", "formatting.c"]))
def test_agrees_with_llvm_cov(tmp_path, version, source):
    binary = build(tmp_path / "program", version, source)
    ours, theirs = assert_agrees(tmp_path, version, binary, raw_profile(binary, 20))
    assert ours == imported(tmp_path, binary, tmp_path / "indexed")
    # From LLVM 20 on, a case label is a branch with one outcome, which we leave out.
    for path in theirs if version < 20 else []:
        for line in theirs[path].outcomes.keys() | ours[path].outcomes.keys():
            for side in 0, 1:
                assert sum(ours[path].outcomes[line][side::2]) == \
                    sum(theirs[path].outcomes[line][side::2]), (path, line)


@pytest.mark.parametrize("flags", [["-fcoverage-mcdc"], ["-m32"], ["-O2", "-Wl,--gc-sections"]])
def test_other_builds(tmp_path, flags):
    binary = build(tmp_path / "sample", NEWEST, "sample.c", *flags)
    ours, theirs = assert_agrees(tmp_path, NEWEST, binary, raw_profile(binary, 20))
    line = line_of("(i > 2 && total > 3)")
    assert ours[SAMPLE].outcomes[line] == theirs[SAMPLE].outcomes[line] != []


@pytest.mark.parametrize("version", VERSIONS)
def test_regions_and_branches_have_llvms_spans(tmp_path, version):
    binary = build(tmp_path / "sample", version, "sample.c")
    profdata(version, "merge", "-o", tmp_path / "indexed", raw_profile(binary, 20))
    functions = json.loads(cov(version, "export", binary, tmp_path / "indexed"))["data"][0]
    ptcov("import", "-o", tmp_path / "counts", binary, tmp_path / "indexed")
    ours = next(file for file in json.loads(ptcov("export", "-f", "json", tmp_path / "counts")
                                            .stdout)["files"] if file["path"] == SAMPLE)

    def row(item, *keys):
        return tuple(item.get(key, False)
                     for key in ("line", "column", "end_line", "end_column", *keys))

    code, gap = 0, 3
    own = [function for function in functions["functions"] if function["filenames"][0] == SAMPLE]
    regions = {(*span, count, kind == gap) for function in own
               for *span, count, view, _, kind in function["regions"]
               if view == 0 and kind in (code, gap) and span[:2] != span[2:]}
    assert len(regions) > 30 and regions <= {row(item, "count", "gap") for item in ours["regions"]}
    assert {row(item) for item in ours["regions"] if item.get("body")} == \
        {tuple(function["regions"][0][:4]) for function in own}
    branches = {tuple(branch[:6]) for function in own for branch in function["branches"]
                if branch[6] == 0}
    assert len(branches) > 5
    assert branches <= {row(item, "true", "false") for item in ours["branches"]}


def line_of(text):
    with open(SAMPLE) as source:
        return next(number for number, line in enumerate(source, 1) if text in line)


@pytest.fixture(scope="module")
def unit(tmp_path_factory):
    """An instrumented build, and its profile of 5 rounds."""
    binary = build(tmp_path_factory.mktemp("unit") / "sample", min(VERSIONS), "sample.c")
    return binary, raw_profile(binary, 5)


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The counts of 9 rounds of a plain gcc build."""
    folder = tmp_path_factory.mktemp("traced")
    recording = record(folder / "perf.data", compile_program(folder / "plain", "llvm/sample.c"), 9)
    ptcov(recording.path, "--counts-only", "-o", folder / "traced")
    return folder / "traced.counts"


def test_one_report_from_both_worlds(tmp_path, unit, traced):
    alone = imported(tmp_path, *unit)[SAMPLE], our_sources(traced)[SAMPLE]
    ptcov("merge", "-o", tmp_path / "both.counts", tmp_path / "imported.counts", traced)
    both = our_sources(tmp_path / "both.counts")[SAMPLE]

    assert both.lines == {line: sum(source.lines.get(line, 0) for source in alone)
                          for line in alone[0].lines | alone[1].lines}
    assert both.functions == [("classify", 2 + 3), ("main", 2), ("never_called", 0),
                              ("twice", 2 + 3), ("unused", 0)]
    for line, outcomes in both.outcomes.items():
        assert len(outcomes) <= max(len(source.outcomes[line]) for source in alone)
    assert sorted(both.outcomes[line_of("i < rounds")]) in ([2, 5 + 9], [1, 5])
    assert "sample.c" in ptcov("report", tmp_path / "both.counts").stdout


def test_a_line_that_one_tool_cannot_see_is_no_miss(tmp_path):
    """Each tool runs one function whole, so only the third has lines that were missed."""
    source = PROGRAMS / "llvm/halves.c"
    binary = build(tmp_path / "unit", NEWEST, source.name)
    ptcov("import", "-o", tmp_path / "unit.counts", binary, raw_profile(binary))
    recording = record(tmp_path / "perf.data", compile_program(tmp_path / "plain", source), 1)
    operands = tmp_path / "unit.counts", recording.path
    text = source.read_text().splitlines()
    for counts in operands:
        assert 0 in [count for line, count in our_sources(counts)[str(source)].lines.items()
                     if line < text.index("int neither(void)")]
    missed = [text[line - 1].strip()
              for line, count in our_sources(*operands)[str(source)].lines.items() if not count]
    assert missed == ["{", "return 3;", "}"]


def test_a_function_without_an_end_line_holds_its_lines(tmp_path):
    text = "SF:/a.c\nFN:1,f\nFN:1,alias\nFN:6,g\nDA:1,0\nDA:3,0\nDA:6,0\nDA:8,0\nend_of_record\n"
    ptcov("import", "-", input=text, cwd=tmp_path)
    [file] = json.loads(ptcov("export", "-f", "json", tmp_path / "imported.counts").stdout)["files"]
    assert [function["end_line"] for function in file["functions"]] == [3, 3, 8]


def test_profiles_come_through_pipes(unit):
    raw = unit[1]
    piped = run("bash", "-c", '"$0" profile merge --text - <(cat "$1") <"$1"', PTCOV, raw).stdout
    assert piped == profdata(min(VERSIONS), "merge", "-text", raw, raw)


def test_agrees_with_gcov(tmp_path):
    run("gcc", "--coverage", "-o", "sample", SAMPLE, cwd=tmp_path)
    run(tmp_path / "sample", 20)
    run("lcov", "-q", "-c", "--rc", "lcov_branch_coverage=1", "-d", tmp_path, "-o", tmp_path / "i")
    gcov = json.loads(run("gcov", "-b", "-j", "-t", "sample.gcda", cwd=tmp_path).stdout)["files"][0]
    ours = imported(tmp_path, tmp_path / "i")[SAMPLE]
    assert ours.lines == {line["line_number"]: line["count"] for line in gcov["lines"]}
    assert ours.functions == sorted((f["name"], f["execution_count"]) for f in gcov["functions"])
    for line in gcov["lines"]:
        outcomes = Counter(branch["count"] for branch in line["branches"])
        assert outcomes <= Counter(ours.outcomes[line["line_number"]])


def tracefile(folder, text):
    (folder / "in.info").write_text(text)
    return folder / "in.info"


def test_the_forms_of_a_tracefile(tmp_path):
    text = f"""TN:
        SF:/src/x/../a.c
        VER:abc
        FN:1,a.c:old
        FNDA:2,a.c:old
        FN:3,5,ranged
        FNDA:{2**40},ranged
        FNL:0,7,9
        FNA:0,4,aliased
        DA:1,2,Y2hlY2tzdW0
        DA:4,{2**40}
        BRDA:4,0,0,3
        BRDA:4,0,1,-
        BRDA:4,0,2,9
        BRDA:4,e0,3,0
        BRDA:8,0,f(a, b),1
        BRDA:8,0,!f(a, b),2
        BRDA:9,0,0,1
        BRDA:9,0,1,0
        BRDA:9,0,2,5
        DA:8,3
        DA:9,6
        LF:4
        end_of_record
        SF:/src/a.c
        DA:1,5
        end_of_record"""
    source = imported(tmp_path, tracefile(tmp_path, "\ufeff" + text.replace("\n", "\r\n\r\n")))
    assert source["/src/a.c"].lines == {1: 7, 4: 2**40, 8: 3, 9: 6}
    assert source["/src/a.c"].functions == [("aliased", 4), ("old", 2), ("ranged", 2**40)]
    assert source["/src/a.c"].outcomes == {4: [3, 0], 8: [1, 2], 9: [1, 5, 0, 5]}


def test_relative_paths(tmp_path):
    path = tracefile(tmp_path, "SF:src/a.c\nDA:1,1\nend_of_record\n")
    assert "--base-directory" in ptcov("import", "-o", tmp_path / "out", path).stderr
    assert list(imported(tmp_path, "--base-directory", "/project", path)) == ["/project/src/a.c"]


def test_labels(tmp_path):
    path = tracefile(tmp_path, "TN:first\nSF:/a.c\nDA:1,1\nDA:2,0\nend_of_record\n"
                               "TN:second\nSF:/a.c\nDA:1,0\nDA:2,1\nend_of_record\n")
    for flags, label in ([], "second"), (["--label", "all"], "all"):
        ptcov("import", "-o", tmp_path / "out", *flags, path)
        covering = ptcov("who-covers", "/a.c:2", tmp_path / "out").stdout
        assert label in covering and "first" not in covering


@pytest.mark.parametrize("text, message", [
    ("SF:/a.c\nDA:1,1\n", "line 2, offset 0xf: the file ends before end_of_record"),
    ("SF:/a.c\nDA:1,-1\nend_of_record\n", "line 2, offset 0x8: '-1' is not a count"),
    ("SF:/a.c\nDA:0,1\nend_of_record\n", "'0' is not a line number"),
    ("SF:/a.c\nFNDA:1,f\nend_of_record\n", "no FN line"),
    ("SF:/a.c\nBRDA:1,0\nend_of_record\n", "expected BRDA"),
    ("SF:/a.c\nSF:/b.c\n", "end_of_record is missing"),
    ("DA:1,1\n", "SF is missing"),
    ("\x7fBIN\0", "a binary and its profile"),
    ("", "holds no counts"),
])
def test_bad_tracefile(tmp_path, text, message):
    assert message in fails("import", "-o", tmp_path / "out", tracefile(tmp_path, text))
    assert not (tmp_path / "out").exists()


def test_wrong_binary_or_profile(tmp_path, unit, traced):
    binary, raw = unit
    out = ["import", "-o", tmp_path / "out"]
    (tmp_path / "other").write_text("elsewhere\n1\n1\n1\n")
    assert "none of its functions" in fails(*out, binary, tmp_path / "other")
    assert "-fcoverage-mapping" in fails(*out, traced.with_name("plain"), raw)
    assert "or a binary and its profile" in fails(*out, SAMPLE, raw)
    assert "name the binary first" in fails(*out, raw, binary, status=2)
    for victim in binary, raw:
        fails("import", "-o", victim, binary, raw, status=2)


def test_a_changed_function_is_left_out(tmp_path, unit):
    binary, raw = unit
    text = profdata(min(VERSIONS), "merge", "-text", raw)
    (tmp_path / "stale").write_text(re.sub(r"(twice\n.*\n)\d+", r"\g<1>5", text))
    result = ptcov("import", "-o", tmp_path / "out", binary, tmp_path / "stale")
    assert "mismatched data for 1 of its functions, such as sample.c:twice" in result.stderr
    source = our_sources(tmp_path / "out")[SAMPLE]
    assert line_of("2 * x") not in source.lines and source.lines[line_of("x % 5")] == 2


def test_a_negative_difference_is_zero(tmp_path, unit):
    binary, raw = unit
    text = profdata(min(VERSIONS), "merge", "-text", raw)
    raced, edits = re.subn(r"(twice\n(?:.*\n){5})2\n0\n", r"\g<1>2\n3\n", text)
    (tmp_path / "raced").write_text(raced)
    result = ptcov("import", "-o", tmp_path / "out", binary, tmp_path / "raced")
    assert edits == 1 and "below zero" in result.stderr
    assert our_sources(tmp_path / "out")[SAMPLE].lines[line_of("2 * x")] == 0


def test_several_tracefiles_add_up(tmp_path):
    path = tracefile(tmp_path, "SF:/a.c\nDA:1,2\nend_of_record\n")
    ptcov("import", path, path, "-o", tmp_path / "sum")
    assert "DA:1,4\n" in ptcov("export", "-f", "lcov", tmp_path / "sum").stdout


def test_a_binary_needs_its_profile(tmp_path):
    assert "name its profiles" in ptcov("import", "/bin/sh", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("command", ["import", "profile merge -j2 -f"])
def test_an_endless_line_is_refused(tmp_path, command):
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(1 << 36)
    assert "over 16 MiB" in fails(*command.split(), tmp_path / "huge", "-o", tmp_path / "out")
