"""A function whose source is missing, changed or unparsable is counted by the line table alone."""
import os

import pytest
from harness import compile_program, ptcov
from source_support import UNKNOWN, report, trace

TEXT = """volatile int sink;
__attribute__((noinline)) int plain(int n)
{
    if (n > 5)
        return -1;
    sink = n;
    return 0;
}
__attribute__((noinline)) int odd(int n)
{
    if (n > 6)
        sink = 1;
    sink = n;
    return 0;
}
int main(int argc, char **argv)
{
    plain(argc);
    return odd(argc);
}
"""
HOUR = 3600


def build(folder, text, compiler="gcc"):
    source = folder / "app.c"
    source.write_bytes(text.encode())
    os.utime(source, (source.stat().st_mtime - HOUR,) * 2)
    return source, trace(compile_program(folder / "app", "-O2", "-DODD=", source,
                                         compiler=compiler))


def from_line_table(found):
    return {function["name"] for function in found.file("app.c")["functions"]
            if function.get("from_line_table")}


def gate(counts, status):
    return ptcov("report", counts, "--fail-under-lines", "1", status=status)


def check_line_table_alone(found):
    assert from_line_table(found) == {"plain", "odd", "main"}
    assert not found.file("app.c")["branches"]
    assert found.lines("app.c")[6] == 1 and found.lines("app.c").get(5) in (None, 0)


def test_missing_source(tmp_path):
    source, counts = build(tmp_path, TEXT)
    source.unlink()
    check_line_table_alone(report(counts))


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_shifted_lines_fail_a_gate(tmp_path, compiler):
    source, counts = build(tmp_path, TEXT, compiler)
    gate(counts, 0)
    source.write_text("/* Two new\n   lines. */\n" + TEXT)
    assert "changed since the build" in gate(counts, 3).stderr
    check_line_table_alone(report(counts))


def test_a_newer_time_stamp_alone_only_warns(tmp_path):
    source, counts = build(tmp_path, TEXT)
    before = report(counts)
    os.utime(source, (source.stat().st_mtime + 2 * HOUR,) * 2)
    assert "newer" in gate(counts, 0).stderr and not before.warnings
    assert report(counts).files == before.files


@pytest.mark.parametrize("variant", [lambda text: text.replace("\n", "\r\n"),
                                     lambda text: "\ufeff" + text, str.rstrip],
                         ids=["CRLF", "byte order mark", "no last newline"])
def test_a_source_reads_the_same_however_it_was_saved(tmp_path, variant):
    clean = report(build(tmp_path, TEXT)[1])
    found = report(build(tmp_path, variant(TEXT))[1])
    assert found.files == clean.files and not found.warnings and not from_line_table(found)
    assert [found.lines("app.c")[line] for line in (4, 5, 6)] == [1, 0, 1]


def test_only_the_unparsable_function_falls_back(tmp_path):
    # No grammar allows a name there, and only the command line says that it stands for nothing.
    _, counts = build(tmp_path, TEXT.replace("sink = 1;", "{ sink = 1; } ODD else sink = 2;"))
    found = report(counts)
    assert from_line_table(found) == {"odd"}
    assert [branch["line"] for branch in found.file("app.c")["branches"]] == [4]
    assert [found.lines("app.c")[line] for line in (5, 6, 11, 13)] == [0, 1, 1, 1]
    assert "Counted by line only: 1 of 3 functions" in ptcov("report", counts).stdout


def test_the_end_of_an_untested_arm_is_no_hit(tmp_path):
    source, counts = build(tmp_path, TEXT.replace("sink = 1;", "do { sink = 1; } while (0);"))
    source.unlink()
    lines = report(counts).lines("app.c")
    assert lines[12] in (0, UNKNOWN) and lines[13] == 1


def test_headers_that_include_each_other_through_links(tmp_path):
    for name in "ab":
        (tmp_path / name).symlink_to(".")
    (tmp_path / "cycle.h").write_text('#if 0\n#include "a/cycle.h"\n#include "b/cycle.h"\n#endif\n'
                                      "#define LEAVE_IF(x) if (x) return 1\n")
    text = '#include "cycle.h"\nint main(int n, char **v)\n{\nLEAVE_IF(n > 1);\nreturn 0;\n}\n'
    assert len(report(build(tmp_path, text)[1], timeout=60).branches("app.c", 4)) == 1
