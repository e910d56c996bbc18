"""Files written from the manual's description: odd names, large numbers, loss, damage, versions."""
import html
import json
import os
import re
import urllib.parse
import xml.etree.ElementTree as ElementTree

import pytest
from counts_format import bundle_tar, imported, section, source_file, totals, write_counts, zstd
from harness import PTCOV, ROOT, ptcov, run

FIXTURES = ROOT / "tests/fixtures"
ODD = "a\"b'<i>&amp;|`*_x_ [l](u),#%\\\n\033[31m\udcff\uffff"
SHOWN = ODD.replace("\n", "\\x0a").replace("\033", "\\x1b").replace("\udcff", "\\xff")
LARGE = 2**53 + 1


def export(name, *arguments, **options):
    return ptcov("export", "--format", name, *arguments, **options).stdout


def lines_counts(path, labels, **files):
    """Counts in which each label ran the given lines of /src/a.c."""
    return write_counts(path, totals(**files), *(
        imported(label, source_file("/src/a.c", [(line, 1) for line in sorted(lines)]))
        for label, lines in sorted(labels.items())))


@pytest.fixture
def odd(tmp_path):
    source = tmp_path / f"{ODD}.c"
    source.write_text("int odd(int a) {\n  return a ? 1 : 2;\n}\n")
    code = source_file(str(source), [(1, LARGE), (2, LARGE), (3, 0)], [(ODD, 1, 3, LARGE)],
                       [(2, 10, 0, 1, LARGE, 0)])
    return write_counts(tmp_path / "odd.counts", totals(), section(2, 0, 1, b"\1", f"/{ODD}"),
                        section(3, ODD, 16, 1, 2, LARGE, LARGE, 0), section(4, ODD, ODD, 1),
                        imported(ODD, code))


@pytest.mark.parametrize("command", [
    "report", "report -f markdown", "info", "select --minimal", "diff {}", "export -f insns",
    "export -f branches", "export -f lcov", "export -f cobertura", "export -f json",
    "export -f proftext", "export -f sample"])
def test_odd_names_print_no_control_characters(odd, command):
    result = ptcov(*command.format(odd).split(), odd)
    assert not re.search("[\033\udcff]|\n.?\\[31m|\n\\\\x1b", result.stdout + result.stderr)
    assert "export" not in command or str(LARGE) in result.stdout


def test_odd_names_in_json_and_xml(odd):
    data = json.loads(export("json", odd))
    assert data["labels"] == [ODD.replace("\udcff", "\\xff")]
    assert data["files"][0]["functions"][0]["count"] == LARGE
    root = ElementTree.fromstring(export("cobertura", odd))
    assert root.find(".//method").get("name") == SHOWN.replace("\uffff", "\\xef\\xbf\\xbf")
    assert root.find(".//class/lines/line[@number='2']").attrib == {
        "number": "2", "hits": str(LARGE), "branch": "true", "condition-coverage": "50% (1/2)"}


def test_odd_names_in_markdown(odd):
    page = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough",
               input=ptcov("report", "-f", "markdown", odd).stdout).stdout
    assert html.unescape(re.search("<td>(.*)</td>", page)[1]) == f"{SHOWN}.c"
    assert not re.search("<(i|em|a|code)[ >]", page)


def test_odd_names_in_sample_profile(odd, tmp_path):
    export("sample", odd, "-o", tmp_path / "prof")
    shown = run("llvm-profdata-14", "show", "--sample", tmp_path / "prof").stdout
    assert f"Function: {SHOWN}: {2 * LARGE}, {LARGE}, 3 sampled lines" in shown


def test_html_is_safe_linked_and_repeatable(odd, tmp_path):
    for name in ("one", "two"):
        ptcov("report", odd, "--html", tmp_path / name)
    run("diff", "-r", tmp_path / "one", tmp_path / "two")
    index = (tmp_path / "one/index.html").read_text()
    link = re.search("href='(coverage/[^']*)'", index)[1]
    page = (tmp_path / "one" / urllib.parse.unquote(link)).read_text()
    assert "return a ? 1 : 2;" in page and "Trace loss: none" in index
    assert "<i>" not in index + page


def test_lcov_leaves_out_what_genhtml_2_refuses(tmp_path):
    lines = [(1, 1), (2, 0), (3, 1), (5, 1), (7, 0), (11, 1)]
    functions = [("outer", 1, 3, 1), ("lambda", 2, 2, 0), ("unseen_entry", 5, 5, 0),
                 ("unused", 7, 7, 0), ("optimised", 9, 12, 1), ("bare", 20, 20, 1)]
    branches = [(1, 0, 0, 1, 1, 0), (3, 0, 0, 1, 0, 0), (4, 0, 0, 1, 1, 1), (7, 0, 0, 1, 0, 0)]
    counts = write_counts(tmp_path / "c", totals(), imported(
        "", source_file("/a.c", lines, functions, branches), source_file("/b.c", [(1, 0)])))
    result = ptcov("export", "-f", "lcov", counts)
    assert re.findall("^FN:(.*)", result.stdout, re.M) == ["1,outer", "1,lambda", "7,unused",
                                                           "11,optimised"]
    assert re.findall("^BRDA:(.*)", result.stdout, re.M) == ["1,0,0,1", "1,0,1,0", "7,0,0,-",
                                                             "7,0,1,-"]
    assert "left out 4 " in result.stderr and result.stdout.count("\nDA:") == len(lines) + 1


def test_lcov_test_names_stay_apart(tmp_path):
    counts = lines_counts(tmp_path / "c", {"a-b": [1], "a.b": [1], "a_b": [1], "a_b_2": [1]})
    assert re.findall("^TN:(.*)", export("lcov-per-test", counts), re.M) == [
        "a_b_3", "a_b_4", "a_b", "a_b_2"]


def test_minimal_drops_an_early_choice(tmp_path):
    counts = lines_counts(tmp_path / "c", {"big": [1, 2, 3, 4], "x": [1, 2, 5], "y": [3, 4, 6]})
    assert ptcov("select", "--minimal", counts).stdout.split() == ["x", "y"]


def test_a_thousand_labels(tmp_path):
    counts = lines_counts(tmp_path / "c", {f"t{n:03}": [1, 2 + n % 100] for n in range(1000)})
    assert ptcov("who-covers", "a.c:9", counts).stdout.split() == [f"t{n}07" for n in range(10)]
    assert ptcov("select", "--minimal", counts).stdout.split() == [f"t{n:03}" for n in range(100)]


@pytest.mark.parametrize("name, status", [("ns::quiet", 0), ("quiet(int)", 0), ("disquiet", 1),
                                          ("quiet::loud", 1)])
def test_a_function_that_has_only_a_bare_name(tmp_path, name, status):
    counts = write_counts(tmp_path / "c", totals(),
                          imported("t", source_file("/a.cc", [(1, 1)], [("quiet", 1, 1, 1)])))
    result = ptcov("who-covers", name, counts, status=status)
    assert status or (result.stdout == "t\n" and "taken for quiet" in result.stderr)


def test_questions_about_labels_need_labels(tmp_path):
    counts = lines_counts(tmp_path / "c", {"": [1]})
    assert "--label" in ptcov("select", "--minimal", counts, status=1).stderr


def test_a_path_means_the_highest_file_that_fits(tmp_path):
    counts = write_counts(tmp_path / "c", totals(), *(
        imported(label, source_file(path, [(1, 1)])) for label, path in
        [("a", "/p/a/x.c"), ("b", "/p/b/x.c"), ("deep", "/p/a/y.c"), ("top", "/p/y.c")]))
    assert ptcov("who-covers", "y.c:1", counts).stdout == "top\n"
    assert ptcov("who-covers", "a/y.c:1", counts).stdout == "deep\n"
    assert "/p/a/x.c or /p/b/x.c" in ptcov("who-covers", "x.c:1", counts, status=1).stderr


def test_diff_marks_what_the_other_side_did_not_watch(tmp_path):
    output = ptcov("diff", lines_counts(tmp_path / "a", {"": [1, 2]}),
                   lines_counts(tmp_path / "b", {"": [1]})).stdout
    assert "/src/a.c:2: line, 1 time (not watched" in output and "a.c:1" not in output


def test_a_failed_threshold_and_the_loss_are_both_told(tmp_path):
    counts = write_counts(tmp_path / "c", totals(3 * 16384, 1, [(1, 1, 0), (7, 2, 8192)]),
                          imported("", source_file("/a.c", [(1, 1), (2, 0)])))
    result = ptcov("report", counts, "--fail-under-lines", "60", status=3)
    assert "under 60%" in ptcov("report", counts, "--fail-under-lines", "60", "--max-loss", "37",
                                status=4).stderr
    ptcov("report", counts, "--max-loss", "38")
    assert "under 60%" in result.stderr and "trace was lost" in result.stderr
    for text in ("Trace loss: 1 gap of unknown size, and 16.67% of 48.0 KiB", "-m",
                 "(2 times, 8.0 KiB)", "--symfs", "Snapshot"):
        assert text in result.stdout and text in ptcov("export", "-f", "lcov", counts).stderr
    assert json.loads(export("json", counts))["trace"] == {
        "bytes": 49152, "loss_percent": 37.5, "missing_shards": 0, "missing_images": [],
        "loss": {"truncated": {"events": 1, "bytes": 0},
                 "missing_image": {"events": 2, "bytes": 8192}}, "watch": ["snapshot"]}


@pytest.mark.parametrize("sections, version, message", [
    ([totals()], 2, "version 2 is newer"),
    ([totals(), section(63)], 1, "newer ptcov-perf"),
    ([totals(loss=[(63, 1, 1)])], 1, "newer ptcov-perf"),
    ([totals(), section(3, "", 1, 1, 1, 1, 0, 0)], 1, "offset 0x5: a malformed section"),
    ([totals(), imported("", source_file("/a.c", [(0, 1)]))], 1, "malformed section"),
    ([totals(), imported("b"), imported("a")], 1, "malformed section"),
    ([totals(), section(5, bytes(8), 3, b"\x08")], 1, "malformed section"),
])
def test_counts_that_are_refused(tmp_path, sections, version, message):
    counts = write_counts(tmp_path / "c", *sections, version=version)
    assert re.search(f"{counts}: .*{message}", ptcov("report", counts, status=1).stderr)


def test_an_optional_section_is_skipped(tmp_path):
    counts = write_counts(tmp_path / "c", totals(), section(64, "new"),
                          section(2, 0, 1, b"\1", "/app"), section(3, "", 16, 2, 1, 2, 5, 3, 2))
    assert export("insns", counts) == "/app\t0x10\t5\n/app\t0x11\t5\n"
    assert export("branches", counts) == "/app\t0x11\t3\t2\n"


@pytest.mark.parametrize("make, message", [
    (lambda folder: bundle_tar({}, version=2), "version 2 is newer"),
    (lambda folder: bundle_tar({"../../escaped": b"x"}), "not a plain file inside"),
    (lambda folder: bundle_tar({f"{folder}/escaped": b"x"}), "not a plain file inside"),
    (lambda folder: bundle_tar({"a/escaped": b"x"}, links=[("a", str(folder))]), "not a plain"),
    (lambda folder: bundle_tar({"a": b"x", "a/b": b"x"}), "damaged"),
    (lambda folder: bundle_tar({"perf.data": b"good"}).replace(b"good", b"evil"), "damaged"),
    (lambda folder: bundle_tar({"perf.data": b"x", "b": b"x"})[:2048], "damaged"),
    (lambda folder: bundle_tar({}), "neither counts nor"),
    (lambda folder: b"something else", "not a bundle"),
])
def test_bundles_that_are_refused(tmp_path, make, message):
    (tmp_path / "b").write_bytes(zstd(make(tmp_path)))
    result = ptcov("report", tmp_path / "b", env={"TMPDIR": str(tmp_path)}, status=1)
    assert message in result.stderr
    assert os.listdir(tmp_path) == ["b"]


@pytest.mark.parametrize("listed, flags", [(1, []), (2**24, ["--sparse"])], ids=["long", "sparse"])
def test_a_bundle_writes_no_more_than_it_lists_and_holds(tmp_path, listed, flags):
    (tmp_path / "MANIFEST").write_text(f"ptcov-perf bundle 1\n00000000 {listed} perf.data\n")
    with open(tmp_path / "perf.data", "wb") as member:
        os.pwrite(member.fileno(), b"x", 2**24 - 1)
    run("tar", "-C", tmp_path, "--zstd", *flags, "-cf", tmp_path / "b", "MANIFEST", "perf.data")
    result = run("prlimit", "--fsize=1048576", PTCOV, "report", tmp_path / "b", status=1)
    assert "a member differs from the manifest" in result.stderr


@pytest.mark.parametrize("name", ["v1.counts", "v1.tar.zst"])
def test_version_1_opens_whole(name):
    """tests/fixtures/README.md says what went into these files."""
    fixture = FIXTURES / name
    assert export("insns", fixture) == (FIXTURES / "v1.insns").read_text()
    assert export("branches", fixture) == (FIXTURES / "v1.branches").read_text()
    result = ptcov("export", "-f", "json", fixture)
    data = json.loads(result.stdout)
    assert data["labels"] == ["imported", "large", "refund"]
    assert data["trace"]["loss"] == {"overflow": {"events": 2, "bytes": 0}}
    assert data["trace"]["missing_images"] == ["/lib/gone.so"]
    assert data["trace"]["watch"] == ["filtered", "emulated"]
    assert "Missing: shards 1, 3 of 3" in result.stderr
    other = next(file for file in data["files"] if file["path"] == "/src/other.c")
    assert other["lines"] == [{"line": 1, "count": 2**40}, {"line": 2, "count": 0}]
    assert other["functions"] == [{"name": "other", "line": 1, "end_line": 2, "count": 2**40}]
    assert other["branches"] == [{"line": 1, "column": 5, "ordinal": 0, "true": 0, "false": 2**40,
                                  "source_sense": True}]


def test_a_version_1_bundle_maps_to_source():
    bundle = FIXTURES / "v1.tar.zst"
    assert ptcov("who-covers", "discount", bundle).stdout == "large\n"
    assert "FNDA:3,discount\n" in export("lcov", bundle)
