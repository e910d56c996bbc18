"""Source that left no instruction must be neither a false hit nor a false zero."""
import os

import pytest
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
