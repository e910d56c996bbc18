"""Work that source mapping skips, shares between binaries or divides changes no count."""
import pytest
from harness import compile_program, run
from source_support import UNKNOWN, build_and_trace, report, trace

TWIN = """int %s(int x)
{
    if (x > 3)
        return x * 5;
    return x + 2;
}
"""


def patch_report(counts, source):
    """The report for a patch that adds all of @source."""
    lines = source.read_text().splitlines(keepends=True)
    diff = source.with_suffix(".diff")
    diff.write_text(f"--- /dev/null\n+++ b/{source.name}\n@@ -0,0 +1,{len(lines)} @@\n"
                    + "".join("+" + line for line in lines))
    return report(counts, "--patch", diff, cwd=source.parent)


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
def test_one_file_sees_that_its_code_was_folded_with_another(tmp_path, linker):
    sources = {"idle.c": TWIN % "idle", "busy.c": TWIN % "busy",
               "main.c": "int busy(int), idle(int);\n"
                         "int main(int c) { return c > 9 ? idle(c) : busy(c) - 3; }\n"}
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    counts = build_and_trace(tmp_path, *(tmp_path / name for name in sources),
                             "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all")
    addresses = {line.split()[0] for line in run("nm", tmp_path / "program").stdout.splitlines()
                 if line.endswith((" idle", " busy"))}
    assert len(addresses) == 1
    whole = report(counts).lines("idle.c")
    assert whole[5] == UNKNOWN
    assert patch_report(counts, tmp_path / "idle.c").lines("idle.c") == whole


def test_one_file_sees_its_inlined_function_that_has_no_row(tmp_path):
    """So the line table alone cannot tell which units a question about a header must read."""
    (tmp_path / "inner.h").write_text("static inline int inner(int x)\n{\n\treturn x * x;\n}\n")
    (tmp_path / "outer.h").write_text("static inline int outer(int x)\n{\n\treturn inner(x);\n}\n")
    (tmp_path / "main.c").write_text('#include "inner.h"\n#include "outer.h"\n'
                                     "int main(int c, char **v) { return outer(c) - 1; }\n")
    counts = build_and_trace(tmp_path, tmp_path / "main.c", "-O2", compiler="clang")
    rows = run("readelf", "--debug-dump=decodedline", tmp_path / "program").stdout
    assert "inner.h" in rows and "outer.h" not in rows
    assert patch_report(counts, tmp_path / "outer.h").lines("outer.h")[3] == 1


def test_each_test_program_adds_its_own_counts_to_a_shared_library(tmp_path):
    """The second program uses the library as the first does, and the third with another #if."""
    library = tmp_path / "library.c"
    library.write_text("int work(int x)\n{\n#ifdef WIDE\n\tx *= 2;\n#else\n\tx -= 0x10;\n#endif\n"
                       "\tif (x > 0)\n\t\treturn 1;\n\treturn 0;\n}\n")
    counts = []
    for name, calls, flags in [("a", [1], []), ("b", [20, 30], []), ("c", [1, 2, 3], ["-DWIDE"])]:
        main = tmp_path / f"{name}.c"
        main.write_text("int work(int);\nint main(void) { %s}\n"
                        % "".join(f"work({x}); " for x in calls))
        counts.append(trace(compile_program(tmp_path / name, main, library, *flags)))
    lines = report(*counts).lines("library.c")
    assert {line: lines[line] for line in (4, 6, 8, 9, 10)} == {4: 3, 6: 3, 8: 6, 9: 5, 10: 1}


def test_a_file_that_is_parsed_in_batches(tmp_path):
    """Empty statements make the file long enough for several, and each needs the macro."""
    source = tmp_path / "long.c"
    source.write_text("#define LEAVE_IF(c) if (c) return 1\n"
                      + "".join(f"int f{i}(int x)\n{{\n\t{';' * 4000}\n\tLEAVE_IF(x);\n"
                                "\treturn 0;\n}\n" for i in range(50))
                      + "int main(void) { %s}\n"
                      % "".join(f"f{i}(1); f{i}({i % 2}); " for i in range(50)))
    counts = build_and_trace(tmp_path, source)
    for jobs in "-j1", "-j4":
        found = report(counts, jobs)
        lines = found.lines(source.name)
        assert [(lines[6 * i + 5], lines[6 * i + 6]) for i in range(50)] == [(2, 1), (2, 0)] * 25
        assert not any(function.get("from_line_table")
                       for function in found.file(source.name)["functions"])
