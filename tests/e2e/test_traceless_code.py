"""Source that left no instruction must be neither a false hit nor a false zero."""
import os

import pytest
from harness import ptcov
from source_support import UNKNOWN, build_and_trace, line_of, report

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
