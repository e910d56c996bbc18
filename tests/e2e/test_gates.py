"""A threshold is met only on evidence, and a report can be narrowed to some labels."""
import json
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from types import SimpleNamespace

import pytest
from counts_format import imported, section, source_file, totals, write_counts
from harness import PTCOV, compile_program, ptcov, record, run

LIBRARY = "int work(int n)\n{\n\tif (n > 5)\n\t\treturn 1;\n\treturn 0;\n}\n"
MAIN = "int work(int n);\nint main(void)\n{\n\treturn work(0);\n}\n"
ANY = ["--fail-under-lines", "0"]


@pytest.fixture
def app(tmp_path):
    """A program and its library, built by clang, which records the checksums of the sources."""
    (tmp_path / "lib.c").write_text(LIBRARY)
    (tmp_path / "main.c").write_text(MAIN)
    library = compile_program(tmp_path / "libwork.so", "-shared", "-fPIC", "-gdwarf-5",
                              tmp_path / "lib.c", compiler="clang")
    program = compile_program(tmp_path / "app", tmp_path / "main.c", library, compiler="clang")
    recording = record(tmp_path / "perf.data", program, flags=["-N"])
    ptcov(recording.path, "--counts-only", cwd=tmp_path)
    return SimpleNamespace(libwork=library, recording=recording.path,
                           counts=tmp_path / "ptcov.counts")


@pytest.mark.parametrize("damage", [os.unlink, lambda path: run("strip", "-g", path)],
                         ids=["deleted", "stripped"])
def test_a_binary_that_is_left_out_fails_the_gate_until_it_is_excluded(app, damage):
    ptcov("report", app.counts, *ANY)
    damage(app.libwork)
    for operand in app.counts, app.recording:
        assert re.search("no threshold can be met: .*libwork.so",
                         ptcov("report", operand, *ANY, status=3).stderr)
        assert "Lines not observed" in ptcov("report", operand).stdout
        ptcov("report", operand, *ANY, "--exclude", "libwork.so")


def test_who_covers_doubts_a_label_that_ran_a_binary_that_is_gone(app, tmp_path):
    ptcov(app.recording, "--counts-only", "--label=traced", "-o", tmp_path / "traced")
    other = write_counts(tmp_path / "other", totals(),
                         imported("other", source_file(f"{tmp_path}/lib.c", [(5, 0)])))
    app.libwork.unlink()
    result = ptcov("who-covers", "lib.c:5", tmp_path / "traced.counts", other)
    assert "not observed under traced, but" in result.stderr


def test_an_edited_source_fails_the_gate_and_a_touched_one_only_warns(app, tmp_path):
    source = tmp_path / "lib.c"
    os.utime(source, (0, app.counts.stat().st_mtime + 5))
    assert "lib.c: newer than the binary" in ptcov("report", app.counts, *ANY).stdout
    source.write_text("/* new */\n" + LIBRARY)
    assert "lib.c: not the source that was built" in ptcov("report", app.counts, *ANY,
                                                           status=3).stderr


def test_a_missing_source_fails_the_gate_unless_it_is_excluded(app, tmp_path):
    (tmp_path / "lib.c").unlink()
    assert "lib.c: source not found, so its branches" in ptcov("report", app.counts, *ANY,
                                                               status=3).stderr
    ptcov("report", app.counts, *ANY, "--exclude=lib.c")


def test_a_source_that_gcc_did_not_build_fails_the_gate(tmp_path):
    source = tmp_path / "a.c"
    source.write_text(LIBRARY + MAIN)
    recording = record(tmp_path / "perf.data", compile_program(tmp_path / "app", source, "-O2"))
    ptcov("report", recording.path, *ANY)
    source.write_text("/* A new\n   comment. */\n" + LIBRARY + MAIN)
    assert "not the source that was built" in ptcov("report", recording.path, *ANY, status=3).stderr


def test_a_patch_that_was_not_built_fails_the_gate(app, tmp_path):
    def gate(name, text, *flags, status):
        patch = f"--- a/{name}\n+++ b/{name}\n@@ -5 +5 @@\n-old\n+{text}\n"
        return ptcov("report", "--patch=-", "--allow-empty-patch", *ANY, *flags, input=patch,
                     cwd=tmp_path, status=status).stderr

    gate("lib.c", "\treturn 0;", status=0)
    assert "the source differs" in gate("lib.c", "\treturn 2;", status=3)
    assert "new.c: changed by the patch" in gate("new.c", "\treturn 0;", status=3)
    gate("new.c", "\treturn 0;", "--exclude", "new.c", status=0)
    gate("README", "words", status=0)


def test_added_code_without_a_verdict_is_not_covered_and_is_listed_apart(tmp_path):
    lines = ["static inline int unused(void) { return 2; }",
             "int main(int argc, char **argv) {",
             "  if (argc > 5)",
             "    __builtin_abort();",
             "  return 0; }"]
    (tmp_path / "a.c").write_text("".join(f"{line}\n" for line in lines))
    record(tmp_path / "perf.data", compile_program(tmp_path / "app", tmp_path / "a.c", "-O2"))
    (tmp_path / "p").write_text("--- /dev/null\n+++ b/a.c\n@@ -0,0 +1,5 @@\n"
                                + "".join(f"+{line}\n" for line in lines))
    gate = ["report", "perf.data", "--patch=p", "--fail-under-lines=75"]
    table = ptcov(*gate, cwd=tmp_path, status=3).stdout
    assert re.search(r"^a\.c +3/5 +60\.0% +1 .* 4$", table, re.M)
    assert "Added lines that are unknown in a.c: 1\n" in table
    ptcov(*gate, "--ignore-unknown", cwd=tmp_path)
    result = ptcov("export", "-f", "lcov", "perf.data", "--patch=p", cwd=tmp_path)
    assert re.findall("^DA:(.*)", result.stdout, re.M) == ["2,1", "3,1", "4,0", "5,1"]
    assert "lacks 1 of the lines" in result.stderr


def new_file_diff(name, text):
    lines = text.splitlines(True)
    return (f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,{len(lines)} @@\n"
            + "".join(f"+{line}" for line in lines))


UNMEASURED = {"a.h": """\
struct pair { int a, b; };
int declared(void);
static inline int uncalled(int n)
{
    if (n) /* unknown */
        n++; /* unknown */
    return n; /* unknown */
}
""", "a.c": """\
#include "a.h"
#define MEMBERS int a; int b;
#define CHECK(n) \\
    if ((n) > 5) /* unknown */ \\
        __builtin_abort() /* unknown */
#define DEFINE(name) int name(int n) { return 3 * n; } /* unknown */
DEFINE(generated) /* missed */
static int dropped(int n)
{
    n++; /* unknown */
    return n; /* unknown */
}
#ifdef ELSEWHERE
int variable;
int other(void) { return 1; } /* unknown */
int excused(void) { return 1; } /* LCOV_EXCL_LINE */
#endif
int main(int argc, char **argv)
{
    CHECK(argc);
#ifdef ELSEWHERE
    other(); /* unknown */
#endif
    return 0;
}
"""}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_added_code_that_no_binary_has_is_not_covered(tmp_path, compiler):
    for name, text in UNMEASURED.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "p").write_text("".join(new_file_diff(*file) for file in UNMEASURED.items()))
    (tmp_path / "build").mkdir()
    record(tmp_path / "build/perf.data",
           compile_program(tmp_path / "app", tmp_path / "a.c", "-O2", "-w", compiler=compiler))
    flags = ["perf.data", "--patch=../p"]
    exported = ptcov("export", "-f", "json", *flags, cwd=tmp_path / "build").stdout
    files = json.loads(exported)["files"]
    assert {(os.path.basename(file["path"]), line["line"]): line.get("at_least", False)
            for file in files for line in file["lines"] if not line["count"]} == {
        (name, number): "unknown" in line for name, text in UNMEASURED.items()
        for number, line in enumerate(text.splitlines(), 1) if re.search("unknown|missed", line)}
    assert {function["name"] for file in files for function in file["functions"]
            if function.get("at_least")} == {"uncalled", "dropped", "other"}
    assert [branch["line"] for branch in files[1]["branches"]] == [5]

    ptcov("report", *flags, *ANY, cwd=tmp_path / "build")
    for name in UNMEASURED:
        (tmp_path / name).unlink()
        assert f"{name} (not found)" in ptcov("report", *flags, *ANY, cwd=tmp_path / "build",
                                              status=3).stderr


def test_the_mark_of_an_unverified_binary_survives_merging(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    program = compile_program(tmp_path / "app", tmp_path / "main.c", "-Wl,--build-id=none")
    ptcov("merge", "-o", tmp_path / "sum", record(tmp_path / "perf.data", program).path)
    assert f"{program}: could not be verified" in ptcov("report", tmp_path / "sum").stdout
    assert "could not be verified" in ptcov("info", tmp_path / "sum").stdout
    for operand in "sum", "perf.data":
        warnings = ptcov("export", "-f", "insns", tmp_path / operand).stderr
        assert warnings.count("could not be verified") == 1
    data = json.loads(ptcov("export", "-f", "json", tmp_path / "sum").stdout)
    assert data["completeness"]["unverified_binaries"] == [str(program)]


@pytest.fixture
def suite(tmp_path):
    """Each label ran one address, and one line of a file of its own."""
    labels = ["a", "a/x", "b/x", "b/y"]
    return write_counts(
        tmp_path / "suite", totals(), section(2, 0, 1, b"\1", "/usr/lib/libx.so"),
        *(section(3, label, 16 + i, 1, 1, 1, 0, 0) for i, label in enumerate(labels)),
        *(imported(label, source_file(f"/src/{i}.c", [(1, 1)])) for i, label in enumerate(labels)))


@pytest.mark.parametrize("names, kept", [("a", [0]), ("b", [2, 3]), ("a/x b/y", [1, 3])])
def test_labels_narrow_reports_and_exports(suite, names, kept):
    flags = [f"--label={name}" for name in names.split()]
    assert re.search(f"^Total +{len(kept)}/4 ", ptcov("report", suite, *flags).stdout, re.M)
    assert ptcov("export", "-f", "insns", suite, *flags).stdout.split()[1::3] == [
        hex(16 + i) for i in kept]


def test_an_unknown_label_is_refused(suite):
    assert "c: no such label" in ptcov("report", suite, "--label=c", status=1).stderr


def test_a_snapshot_casts_doubt_on_its_own_label_only(tmp_path):
    runs = [write_counts(tmp_path / label, totals(watch=watch),
                         imported(label, source_file("/a.c", [(1, 1), (2, 0)])))
            for label, watch in (("whole", 0), ("snapshot", 1))]
    ptcov("merge", "-o", tmp_path / "sum", *runs)
    result = ptcov("who-covers", "a.c:2", tmp_path / "sum")
    assert not result.stdout and "not observed under snapshot, but" in result.stderr
    assert "Missed lines" in ptcov("report", tmp_path / "sum", "--label=whole").stdout
    assert "Lines not observed" in ptcov("report", tmp_path / "sum", "--label=snapshot").stdout


def test_cobertura_names_files_from_the_top_of_the_checkout(tmp_path):
    top = tmp_path / "project"
    (top / ".git").mkdir(parents=True)
    (top / "build").mkdir()
    inside = source_file(f"{top}/src/a.c", [(1, 1)])
    for files, folder, names in (
            ([source_file("/opt/dep.h", [(1, 1)]), inside], top / "build", {"/opt/dep.h"}),
            ([inside], tmp_path, set())):
        counts = write_counts(tmp_path / "c", totals(), imported("", *sorted(files)))
        xml = ElementTree.fromstring(ptcov("export", "-f", "cobertura", counts, cwd=folder).stdout)
        assert xml.find(".//source").text == f"{top}/"
        assert {entry.get("filename") for entry in xml.iter("class")} == names | {"src/a.c"}


def test_html_fails_without_sources_and_survives_the_loss_of_some(app, tmp_path):
    (tmp_path / "lib.c").unlink()
    ptcov("report", app.counts, "--html", tmp_path / "some")
    page = (tmp_path / f"some/coverage{tmp_path}/lib.c.html").read_text()
    assert "The source was not found" in page and re.search("id='L4'.*class='missed'>0<", page)
    (tmp_path / "main.c").unlink()
    assert "--path-map" in ptcov("report", app.counts, "--html", tmp_path / "none",
                                 status=1).stderr
    assert not (tmp_path / "none").exists()


def test_html_does_not_hide_why_the_summary_could_not_be_written(app, tmp_path):
    with open("/dev/full", "w") as full:
        result = subprocess.run([PTCOV, app.counts, "--html=html"], cwd=tmp_path, stdout=full,
                                stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "standard output: No space left" in result.stderr


def test_lists_go_to_standard_output_alone(app, tmp_path):
    result = ptcov("report", app.counts, "--list", "regions")
    assert re.fullmatch(rf"{tmp_path}/lib.c:4(:3)?: 1 line not run, up to line 4\n", result.stdout)
    assert "is not functions" in ptcov("report", app.counts, "--list", "lines", status=2).stderr


def test_imported_spans_and_regions_are_those_of_llvm_cov(tmp_path):
    (tmp_path / "a.c").write_text(LIBRARY + MAIN)
    program = compile_program(tmp_path / "app", tmp_path / "a.c", "-fprofile-instr-generate",
                              "-fcoverage-mapping", compiler="clang-14")
    run(program, cwd=tmp_path)
    run("llvm-profdata-14", "merge", "-o", "profdata", "default.profraw", cwd=tmp_path)
    theirs = json.loads(run("llvm-cov-14", "export", program, "-instr-profile=profdata",
                            cwd=tmp_path).stdout)["data"][0]
    ptcov("import", "-o", "one.counts", program, "default.profraw", cwd=tmp_path)
    ptcov("merge", "-o", "sum.counts", "one.counts", cwd=tmp_path)
    ours = json.loads(ptcov("export", "-f", "json", "sum.counts", cwd=tmp_path).stdout)["files"][0]
    span = ["line", "column", "end_line", "end_column"]
    assert {tuple(region[key] for key in span + ["count"]) for region in ours["regions"]} == {
        tuple(region[:5]) for function in theirs["functions"] for region in function["regions"]}
    assert [[branch[key] for key in span + ["true", "false"]] for branch in ours["branches"]] == [
        branch[:6] for branch in theirs["files"][0]["branches"]]

    # A traced run of gcc's build does the same again, so every count doubles.
    traced = record(tmp_path / "perf.data", compile_program(tmp_path / "gcc", tmp_path / "a.c"))
    both = json.loads(ptcov("export", "-f", "json", "sum.counts", traced.path,
                            cwd=tmp_path).stdout)["files"][0]
    assert both["branches"] == [{**branch, "true": 2 * branch["true"], "false": 2 * branch["false"]}
                                for branch in ours["branches"]]
    assert both["lines"] == [{**line, "count": 2 * line["count"]} for line in ours["lines"]]
    assert [region["count"] for region in both["regions"] if region.get("body")] == [2, 2]


def test_a_page_is_as_private_as_its_source(app, tmp_path):
    (tmp_path / "lib.c").chmod(0o600)
    ptcov("report", app.counts, "--html", tmp_path / "html")
    modes = {page.name: page.stat().st_mode & 0o044 for page in tmp_path.glob("html/**/*.html")}
    assert modes.pop("lib.c.html") == 0
    assert set(modes.values()) == {app.counts.stat().st_mode & 0o044}
