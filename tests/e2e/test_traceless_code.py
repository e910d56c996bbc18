"""Source that left no instruction must be neither a false hit nor a false zero."""
import os

import pytest
from clang_reference import build
from harness import compile_program, ptcov
from source_support import UNKNOWN, build_and_trace, line_of, report, trace

FOLDED = """\
#include <stdio.h>
int size_of(const char *text)
{
    if (!text)
        return -1;
    puts(text);
    return 7;
}
int never(int n)
{
    return n + 3;
}
int main(int argc, char **argv)
{
    if (size_of(0) != -1)
        return 1;
    return size_of(argv[0]) - 7;
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_a_call_that_was_worked_out_by_the_compiler_leaves_no_zero(tmp_path, compiler):
    source = tmp_path / "folded.c"
    source.write_text(FOLDED)
    counts = build_and_trace(tmp_path, source, "-O2", compiler=compiler)
    found = report(counts)
    lines = found.lines("folded.c")
    assert "did not run" not in ptcov("explain", f"folded.c:{line_of(source, 'return -1')}",
                                      counts).stdout
    assert lines[line_of(source, "return -1")] in (1, UNKNOWN)
    assert lines[line_of(source, "puts(")] == 1
    assert lines[line_of(source, "n + 3")] == found.functions("folded.c")["never"] == 0


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_no_narrower_question_hides_the_caller_whose_call_vanished(tmp_path, compiler):
    library, main = FOLDED.split("int main")
    (tmp_path / "library.c").write_text(library)
    (tmp_path / "test.c").write_text('#include "library.c"\nint main' + main.replace(
        "size_of(argv[0]) - 7", "0"))
    (tmp_path / "diff").write_text(
        "--- a/library.c\n+++ b/library.c\n@@ -5 +5 @@\n-return 0;\n+        return -1;\n")
    counts = trace(compile_program(tmp_path / "program", tmp_path / "test.c", "-O2",
                                   compiler=compiler), decode=["--label", "only"])
    whole = report(counts)
    assert whole.lines("library.c")[5] == whole.functions("library.c")["size_of"] == UNKNOWN
    for flags in ["--exclude", "test.c"], ["--include", "library.c"]:
        assert list(report(counts, *flags).files.values()) == [whole.file("library.c")]
    assert report(counts, "--patch", "diff", cwd=tmp_path).lines("library.c") == {5: UNKNOWN}
    assert "cannot tell" in ptcov("explain", "library.c:5", counts).stdout
    for place in "library.c:5", "size_of":
        assert "may have run" in ptcov("who-covers", place, counts).stderr
    assert "no label ran" in ptcov("who-covers", "never", counts).stderr


def test_an_excluded_caller_is_in_no_warning_and_fails_no_gate(tmp_path):
    library, main = FOLDED.split("int main")
    (tmp_path / "library.c").write_text(library)
    (tmp_path / "test.c").write_text('#include "library.c"\nint main' + main)
    counts = build_and_trace(tmp_path, tmp_path / "test.c", "-O2")
    (tmp_path / "test.c").unlink()
    result = ptcov("report", counts, "--exclude", "test.c", "--fail-under-lines", "1")
    assert "test.c" not in result.stdout + result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_statement_typed_in_after_the_build_is_no_hit(tmp_path, level):
    source = tmp_path / "edited.c"
    text = "volatile int sink;\nint main(void)\n{\n    sink = 1;\n%s\n    return 0;\n}\n"
    source.write_text(text % "")
    counts = build_and_trace(tmp_path, source, level)
    source.write_text(text % "    sink = 2;")
    later = (tmp_path / "program").stat().st_mtime + 10
    os.utime(source, (later, later))
    lines = report(counts).lines("edited.c")
    assert (lines[4], lines[5]) == (1, UNKNOWN)


def test_a_dropped_function_after_a_macro_that_defines_another_is_listed(tmp_path):
    source = tmp_path / "made.c"
    source.write_text("#define DEFINE(name) int name(void) { return 0; }\nDEFINE(made)\n"
                      "static int unused(int n)\n{\n    return n;\n}\n"
                      "int main(void) { return made(); }\n")
    found = report(build_and_trace(tmp_path, source, "-O2"))
    assert [function["name"] for function in found.file("made.c")["unlinked"]] == ["unused"]


def lines_of(folder, name, text, compiler, *flags):
    """Builds and traces a program. Returns a function from some text to the count of its line."""
    source = folder / name
    source.write_text(text)
    lines = report(trace(build(folder / "program", source, compiler, *flags))).lines(name)
    return lambda part: lines.get(line_of(source, part))


FILLED = """\
char table[4096];
volatile int size = 3000;
int main(void)
{
    int n = size;
    for (int i = 0; i < n; i++)
        table[i] = 0;
    for (int i = 0; i < 4000; i++)
        table[i + 7] = 1;
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_loop_that_became_memset_has_no_zero(tmp_path, compiler):
    count = lines_of(tmp_path, "filled.c", FILLED, compiler, "-O2")
    assert count("table[i] = 0") != 0 and count("table[i + 7]") != 0


UNROLLED = """\
volatile int sink, size = 4;
__attribute__((noinline)) void note(void) { sink++; }
__attribute__((noinline)) int sum(int n)
{
    int total = 0;
    for (int i = 0; i < n; i++)
        total += 196;
    return total + 3;
}
int main(void)
{
    for (int i = 0; i < 3; i++)
        note();
    sink = sum(size);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_loop_that_no_longer_goes_round_has_no_wrong_count(tmp_path, compiler):
    source = tmp_path / "unrolled.c"
    source.write_text(UNROLLED)
    found = report(trace(build(tmp_path / "program", source, compiler, "-O2"))).file(source.name)
    lines = {line["line"]: line for line in found["lines"]}
    for text, count in ("note();", 3), ("total += 196", 4):
        line = lines[line_of(source, text)]
        assert line["count"] <= count if line.get("at_least") else line["count"] == count


UNCALLED = """\
volatile int sink, verbose;
#define LOG(x) do { if (verbose) sink = (x); } while (0)
static int logged(int v) { return v + 9; }
static int compare(int v) { return v * 7; }
static int typed(int v) { return v * 11; }
int same(int v) { return v; }
__attribute__((noinline)) void use(int v, int (*compare)(int))
{
    __typeof__(typed(v)) w = compare(v);
    LOG(logged(w));
}
int main(void)
{
    int (*volatile pointer)(int) = same;
    use(sink, pointer);
    if (verbose)
        sink = compare(sink) + typed(sink);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_small_function_that_is_only_named_is_no_hit(tmp_path, compiler):
    count = lines_of(tmp_path, "uncalled.c", UNCALLED, compiler, "-O2")
    assert set(map(count, ["v + 9", "v * 7", "v * 11"])) <= {0, UNKNOWN}


SMALL = """\
struct Handle {
    int *item, *elsewhere;
    bool operator!() const;
    bool is_empty() const;
    int never() const;
};
bool Handle::operator!() const
{
    return !item; // operator
}
bool Handle::is_empty() const
{
    return item == elsewhere; // member
}
int Handle::never() const
{
    return *item;
}
int negated(const Handle &handle) { return !handle; }
int main()
{
    Handle handle{};
    return handle.is_empty() + !handle - 2;
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_small_member_that_left_no_instruction_has_no_zero(tmp_path, compiler):
    count = lines_of(tmp_path, "small.cpp", SMALL, compiler, "-O2")
    assert count("// operator") in (1, UNKNOWN) and count("// member") in (1, UNKNOWN)
    assert count("return *item") == 0


CHOSEN = """\
#include <cstdio>
template <typename T> void show(T value, bool is_shown)
{
    if constexpr (sizeof(T) > sizeof(int)) {
        std::puts("wide");
    } else {
        if (is_shown)
            std::puts("narrow");
    }
}
int main(int argc, char **) { show(argc, argc > 5); }
"""


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang", "-O2")])
def test_an_arm_that_no_instance_chooses_is_no_miss(tmp_path, compiler, level):
    count = lines_of(tmp_path, "chosen.cpp", CHOSEN, compiler, level)
    assert (count("wide"), count("if (is_shown"), count("narrow")) == (None, 1, 0)


LABELS = """\
#ifdef COMPUTED
#define STATE(n) state_##n:
#else
#define STATE(n) case n:
#endif
volatile int sink;
int main(int argc, char **argv)
{
    switch (argc) {
    STATE(1) {
        sink = 1;
        break;
    }
    STATE(2) {
        sink = 2;
    }
    }
}
"""


def test_a_macro_that_is_a_label_is_no_loop(tmp_path):
    count = lines_of(tmp_path, "labels.c", LABELS, "clang")
    assert list(map(count, ["STATE(1)", "sink = 1", "STATE(2)", "sink = 2"])) == [1, 1, 0, 0]


EMPTY = """\
struct Base {
    Base();
    virtual ~Base();
};
Base::Base() {}
Base::~Base() = default;
struct Derived : Base {};
int main()
{
    Base *volatile made = new Derived;
    delete made;
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_empty_constructor_or_destructor_has_no_zero(tmp_path, compiler):
    count = lines_of(tmp_path, "empty.cpp", EMPTY, compiler, "-O2")
    assert count("Base::Base") in (1, UNKNOWN) and count("Base::~Base") in (1, UNKNOWN)


PRAGMAS = """\
#define QUIET(name) _Pragma("GCC diagnostic push")
#define LOUD _Pragma("GCC diagnostic pop")
volatile int sink;
int main(int argc, char **argv)
{
    if (argc) {
QUIET(unused)
        sink = 1;
        if (sink > 1)
            return 7;
LOUD
    }
}
"""


def test_a_macro_for_a_pragma_is_no_loop_and_spoils_no_function(tmp_path):
    source = tmp_path / "pragmas.c"
    source.write_text(PRAGMAS)
    found = report(build_and_trace(tmp_path, source, "-O2"))
    assert [found.lines(source.name)[line_of(source, text)]
            for text in ("sink = 1", "return 7")] == [1, 0]
    assert len(found.file(source.name)["branches"]) == 2
