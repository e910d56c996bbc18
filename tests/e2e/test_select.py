"""select never omits a test that a patch affects, and leaves out those that it cannot affect.

A program's tests are its arguments. Where a change alters what a test prints, the patched program
is built and run to see that.
"""
import difflib
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import PROGRAMS, PTCOV, ROOT, ptcov, record, run

C_TESTS = "clamp folded hook limit macro nothing pasted twin".split()
CXX_TESTS = "constant guard nothing operator overload virtual".split()


@dataclass
class Project:
    root: Path
    command: list
    tests: list

    def outputs(self, program):
        return {test: run(self.root / program, test).stdout for test in self.tests}

    def diff(self, name, old, new):
        text = (self.root / name).read_text()
        assert text.count(old) == 1
        return "".join(difflib.unified_diff(text.splitlines(True),
                                            text.replace(old, new).splitlines(True),
                                            f"a/{name}", f"b/{name}"))

    def select(self, diff, *flags, counts=("all.counts",)):
        result = ptcov("select", "--patch=-", *flags, *counts, input=diff, cwd=self.root)
        return result.stdout.splitlines(), result.stderr

    def check(self, name, old, new):
        """Return what is selected, which must hold the affected tests with either side on disk."""
        diff, text = self.diff(name, old, new), (self.root / name).read_text()
        selected, reasons = self.select(diff)
        try:
            (self.root / name).write_text(text.replace(old, new))
            run(*self.command, "-o", "patched", cwd=self.root)
            assert self.select(diff)[0] == selected
        finally:
            (self.root / name).write_text(text)
        before, after = self.outputs("program"), self.outputs("patched")
        affected = {test for test in self.tests if before[test] != after[test]}
        assert affected and affected <= set(selected), reasons
        return selected, reasons


def make_project(root, folder, command, tests):
    shutil.copytree(PROGRAMS / "select" / folder, root, dirs_exist_ok=True)
    sources = sorted(path.name for path in root.iterdir() if path.suffix != ".h")
    project = Project(root, [*command.split(), "-g", *sources], tests)
    run(*project.command, "-o", "program", cwd=root)
    for test in tests:
        record(root / "perf.data", root / "program", test)
        ptcov("perf.data", "--counts-only", "--label", test, "-o", test, cwd=root)
    ptcov("merge", "-o", "all.counts", *(f"{test}.counts" for test in tests), cwd=root)
    return project


@pytest.fixture(scope="module", params=[
    "gcc -O0", "gcc -O2", "clang -O2 -flto=thin -fuse-ld=lld",
    "clang -O0 -ffunction-sections -fuse-ld=lld -Wl,--icf=all",
    *(pytest.param(command, marks=pytest.mark.sweep) for command in [
        "clang -O0", "clang -O2", "gcc -O2 -flto", "clang -O2 -flto -fuse-ld=lld", "gcc -O3 -g1",
        "clang -O2 -gline-tables-only", "gcc -O2 -gsplit-dwarf", "gcc -Os -static"])])
def in_c(request, tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("c"), "c", request.param, C_TESTS)


@pytest.fixture(scope="module", params=["g++ -O0", "clang++ -O2", *(
    pytest.param(command, marks=pytest.mark.sweep)
    for command in ["clang++ -O0", "g++ -O2", "g++ -O2 -flto"])])
def in_cxx(request, tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("cxx"), "cxx", request.param, CXX_TESTS)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("plain"), "c", "gcc -O0", C_TESTS)


def check_change(project, name, old, new, wanted):
    selected, reasons = project.check(name, old, new)
    if wanted == "all":
        assert selected == project.tests and "is selected" in reasons
    elif not any("lto" in word or "icf" in word for word in project.command):
        assert selected == wanted.split(), reasons


@pytest.mark.parametrize("name, old, new, wanted", [
    ("library.c", "return 0; /* null */", "return 7;", "folded"),
    ("library.c", "\tif (!item)", "/*\n\tif (!item)\n\t\treturn 0; /* */\n\treturn 9;\n\tif (0)",
     "folded"),
    ("library.c", "return 3; /* hook */", "return 4;", "hook"),
    ("library.c", "return 5; /* pasted */", "return 6;", "pasted"),
    ("library.c", "n * 11 + 1; /* twin */", "n;", "twin"),
    ("library.c", "int limit = 10;", "int limit = 20;", "all"),
    ("library.c", "int limit = 10;", "int limit = 10;\n__attribute__((constructor)) static void "
     "early(void) { limit++; }", "all"),
    ("library.c", "int limit = 10;", "int limit = 10;\nint puts(const char *s) { return 0; }",
     "all"),
    ("library.c", "int use_macro(void)\n{\n\treturn", "static int one(void) { return 1; }\n"
     "int use_macro(void)\n{\n\treturn one() +", "macro"),
    ("library.c", "{ 0, 1 }", "{ 0, 2 }", "all"),
    ("library.h", "return n > 9 ? 9 : n;", "return n;", "clamp"),
    ("library.h", "CLAMPED = 50", "CLAMPED = 5", "all"),
    ("settings.h", "#define BASE 2", "#define BASE 3", "macro"),
], ids=lambda value: value[-16:])
def test_changes_to_c(in_c, name, old, new, wanted):
    check_change(in_c, name, old, new, wanted)


@pytest.mark.parametrize("name, old, new, wanted", [
    ("shapes.cpp", "{ a + b.a }", "{ a }", "operator"),
    ("shapes.cpp", "state = 1;", "state = 2;", "guard"),
    ("shapes.cpp", "return 4;", "return 5;", "virtual"),
    ("shapes.cpp", "return n * n;", "return n;", "constant"),
    ("shapes.cpp", "int overload()", "static int width(int) { return 2; }\nint overload()",
     "overload"),
    ("shapes.cpp", "int sides() const override", "int corners() const { return 1; }\n"
     "\tint sides() const override", "all"),
], ids=lambda value: value[-16:])
def test_changes_to_cxx(in_cxx, name, old, new, wanted):
    check_change(in_cxx, name, old, new, wanted)


def replacing(name):
    return f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+new\n"


@pytest.mark.parametrize("diff", [
    *map(replacing, ["README.md", "LICENSE", "docs/guide.txt", "tests/README.md"]), "",
    "diff --git a/doc/a.png b/doc/a.png\nBinary files a/doc/a.png and b/doc/a.png differ\n"])
def test_documentation_selects_nothing(plain, diff):
    assert plain.select(diff)[0] == []


@pytest.mark.parametrize("old, new", [("/* null */", "/* none\n at all */"),
                                      ("int limit = 10;", "int  limit=10; // ten")])
def test_comments_and_layout_select_nothing(plain, old, new):
    assert plain.select(plain.diff("library.c", old, new))[0] == []


@pytest.mark.parametrize("name, diff", [
    *((name, replacing(name)) for name in ["Makefile", "CMakeLists.txt", "tests/spec.md",
                                           "tool.c", "library.c", "greeting.md"]),
    ("new.c", "--- /dev/null\n+++ b/new.c\n@@ -0,0 +1 @@\n+int x;\n"),
    ("main.c", "--- a/main.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-int x;\n"),
    ("main.c", "diff --git a/main.c b/main.md\nrename from main.c\nrename to main.md\n"),
    ("a.bin", "diff --git a/a.bin b/a.bin\nBinary files a/a.bin and b/a.bin differ\n"
     + replacing("README")),
    ("tests/input", "Only in tests: input\n"),
], ids=lambda value: value[:20])
def test_what_cannot_be_followed_selects_all(plain, name, diff):
    selected, reasons = plain.select(diff)
    assert selected == C_TESTS and f"{name}: " in reasons


def hook_diff(project):
    return project.diff("library.c", "return 3;", "return 4;")


def test_counts_from_after_the_patch(plain):
    text = (plain.root / "library.c").read_text()
    earlier = "\n" * 9 + text.replace("return 3;", "return 4;")
    diff = difflib.unified_diff(earlier.splitlines(True), text.splitlines(True), "library.c",
                                "library.c", n=0)
    assert plain.select("".join(diff), "--applied")[0] == ["hook"]


def test_scope_does_not_hide_a_test(plain):
    assert plain.select(hook_diff(plain), "--exclude", "library.c")[0] == ["hook"]


@pytest.mark.parametrize("name", ["program", "library.c"])
def test_a_file_that_is_gone(plain, name):
    diff = hook_diff(plain)
    (plain.root / name).rename(plain.root / "away")
    try:
        selected, reasons = plain.select(diff)
    finally:
        (plain.root / "away").rename(plain.root / name)
    assert selected == C_TESTS and "not found" in reasons


@pytest.mark.parametrize("label, test, flags, wanted", [
    ("lossy", "nothing", ["--set", "overflow-every=20000"], ["hook", "lossy"]),
    ("filtered", "hook", ["--filter", "filter main @ {}"], ["filtered", *C_TESTS]),
    ("", "nothing", [], ["hook"]),
    ("", "hook", [], ["(no label)", *C_TESTS]),
])
def test_runs_that_do_not_tell(plain, tmp_path, label, test, flags, wanted):
    program = plain.root / "program"
    record(tmp_path / "perf.data", program, test, flags=[flag.format(program) for flag in flags])
    ptcov("perf.data", "--counts-only", *(["--label", label] if label else []), cwd=tmp_path)
    counts = ["all.counts", tmp_path / "ptcov.counts"]
    assert plain.select(hook_diff(plain), counts=counts)[0] == sorted(wanted)


def test_a_header_inlined_into_code_without_debug_information(plain, tmp_path):
    root = shutil.copytree(PROGRAMS / "select/c", tmp_path / "c")
    (root / "main.c").write_text('#include "library.h"\nint main(void) { return clamp(0); }\n')
    run("gcc", "-O2", "-c", "main.c", cwd=root)
    run("gcc", "-g", "library.c", "main.o", "-o", "program", cwd=root)
    record(root / "perf.data", root / "program")
    ptcov("perf.data", "--counts-only", "--label", "bare", "-o", "all", cwd=root)
    diff = plain.diff("library.h", "n > 9 ? 9 : n", "9")
    assert Project(root, [], []).select(diff)[0] == ["bare"]


def test_imported_labels(plain, tmp_path):
    line = (plain.root / "library.c").read_text().split("return 3;")[0].count("\n") + 1
    for label, count in ("ran", 1), ("idle", 0):
        (tmp_path / "in").write_text(f"SF:{plain.root}/library.c\nDA:{line},{count}\nDA:1,1\n"
                                     "end_of_record\n")
        ptcov("import", "--label", label, "-o", tmp_path / label, tmp_path / "in")
    counts = ["all.counts", tmp_path / "ran", tmp_path / "idle"]
    assert plain.select(hook_diff(plain), counts=counts)[0] == ["hook", "ran"]
    unmeasured = plain.diff("library.c", "return 5;", "return 6;")
    assert plain.select(unmeasured, counts=counts)[0] == ["idle", "pasted", "ran"]


@pytest.mark.parametrize("compiler", ["gcc -O2",
                                      pytest.param("clang -O2", marks=pytest.mark.sweep)])
def test_no_line_loses_a_test_by_clangs_coverage(compiler):
    build = f'$CC $CFLAGS "$SOURCE"/*.c -o tests; printf "./tests %s\\n" {" ".join(C_TESTS)}'
    table = run(ROOT / "scripts/accuracy-select", PROGRAMS / "select/c", build, "--files",
                "library", "--compiler", compiler, "--ptcov", PTCOV).stdout
    changes, omitting, selected = table.splitlines()[1].split()[3:6]
    assert int(changes) > 20 and omitting == "0.0%" and float(selected[:-1]) < 50


HOOKED = """\
#include <stdio.h>
#define ATTRIBUTE(name) __attribute__((name))
#define EARLY ATTRIBUTE(constructor)
#define SOMETIMES
#define LINE __LINE__
#define HERE LINE
#define SPELL(x) #x
#define NEXT __COUNTER__
int state;
int unused(void) { return 4; }
void plain(void) { state = 1; }
SOMETIMES void marked(void) { state = 2; }
/* Room for more. */
int main(void) { return !printf("%d %d %s %d", state, HERE, SPELL(a + b), NEXT); }
"""


@pytest.fixture(scope="module")
def hooked(tmp_path_factory):
    root = tmp_path_factory.mktemp("hooked")
    (root / "a.c").write_text(HOOKED)
    project = Project(root, ["gcc", "-O2", "-g", "a.c"], ["only"])
    run(*project.command, "-o", "program", cwd=root)
    record(root / "perf.data", root / "program")
    ptcov("perf.data", "--counts-only", "--label=only", "-o", "all", cwd=root)
    return project


@pytest.mark.parametrize("old, new", [
    ("void plain", "EARLY void plain"),
    ("define SOMETIMES", "define SOMETIMES EARLY"),
    ("/* Room for more. */", "EARLY static void added(void) { state = 3; }"),
    ("/* Room for more. */", "EARLY void plain(void);"),
    ("Room for", "Room\nfor"),
    ("a + b", "a+b"),
    ("return 4", "return NEXT"),
])
def test_what_macros_hide_is_a_change(hooked, old, new):
    hooked.check("a.c", old, new)
