"""Shapes of code whose instructions mislead. Each line's count follows from reading the program."""
import pytest
from clang_reference import build
from harness import compile_program, ptcov, run
from source_support import SOURCES, UNKNOWN, check_comments, line_of, report, trace

MISLEADING, CALLER = SOURCES / "misleading.c", SOURCES / "misleading_caller.c"
GENERATED = SOURCES / "generated_code.cpp"


@pytest.fixture(scope="module", params=["gcc", "clang"])
def optimised(request, tmp_path_factory):
    return trace(build(tmp_path_factory.mktemp("optimised") / "program", MISLEADING, request.param,
                       "-O2", CALLER))


def test_moved_and_merged_code(optimised):
    check_comments(report(optimised), MISLEADING)


def test_an_inlined_function_ends_at_its_own_brace(optimised):
    [function] = [function for function in report(optimised).file(MISLEADING.name)["functions"]
                  if function["name"] == "order"]
    assert function["end_line"] == line_of(MISLEADING, "/* the end of order() */")


@pytest.mark.parametrize("text, status", [("/* too large */", 3), ("result *= i", 0)])
def test_a_patch_gate_sees_a_return_without_instructions(optimised, tmp_path, text, status):
    number = line_of(MISLEADING, text)
    (tmp_path / "patch").write_text(
        f"--- a/{MISLEADING.name}\n+++ b/{MISLEADING.name}\n@@ -{number - 1},0 +{number} @@\n"
        f"+{MISLEADING.read_text().splitlines()[number - 1]}\n")
    ptcov("report", optimised, "--patch", tmp_path / "patch", "--fail-under-lines", "100",
          status=status)


def test_explain_says_what_was_seen_and_what_was_inferred(optimised):
    def explained(text):
        place = f"{MISLEADING.name}:{line_of(MISLEADING, text)}"
        return ptcov("explain", place, optimised).stdout.split("\n")[:2]

    verdict, basis = explained("return find_exact")
    assert verdict.endswith("ran 7 times") and "Seen: it has instructions of its own" in basis
    verdict, basis = explained("break; /* no instruction */")
    assert verdict.endswith("ran 1 time") and "Inferred from the flow" in basis
    assert str(line_of(MISLEADING, "if (note(0))")) in basis
    assert "no instruction of its function ran" in explained("note(200)")[1]


def test_functions_in_no_binary_are_listed_apart(optimised):
    found = report(optimised)
    assert "unused" in [entry["name"] for entry in found.file(MISLEADING.name)["unlinked"]]
    assert "unused" not in found.functions(MISLEADING.name)
    assert line_of(MISLEADING, "note(300)") not in found.lines(MISLEADING.name)
    assert found.functions(MISLEADING.name)["never_called"] == 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_compilers_own_code_is_no_miss(tmp_path, compiler):
    found = report(trace(build(tmp_path / "program", GENERATED, compiler)))
    check_comments(found, GENERATED)
    functions = found.functions(GENERATED.name)
    assert all(count not in (0, UNKNOWN) for count in functions.values()), functions
    assert [count for name, count in functions.items() if "count_up" in name] == [1]
    assert [count for name, count in functions.items() if "SinkD" in name] == [1]


def build_text(folder, name, text, *flags, compiler="gcc"):
    (folder / name).write_text(text)
    return compile_program(folder / compiler, folder / name, *flags, compiler=compiler)


def test_two_compilers_share_one_branch(tmp_path):
    text = "int sink;\nint main(int argc, char **argv)\n{\n\tif (argc > 1)\n\t\tsink = 1;\n}\n"
    programs = [build_text(tmp_path, "a.c", text, compiler=name) for name in ("gcc", "clang-19")]
    script = tmp_path / "both"
    script.write_text(f"#!/bin/sh\n{programs[0]} && {programs[1]} x && {programs[1]} x\n")
    script.chmod(0o755)
    [branch] = report(trace(script)).file("a.c")["branches"]
    assert (branch["true"], branch["false"]) == (2, 1)


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang-19", "-O2")])
def test_a_macro_that_is_not_found_may_return(tmp_path, compiler, level):
    text = ("volatile int sink;\nint main(int argc, char **argv)\n{\nrequire(argc > 1);\n"
            "sink = 1;\nreturn 1;\n}\n")
    program = build_text(tmp_path, "a.c", text, level, "-Drequire(x)=if (!(x)) return 0",
                         compiler=compiler)
    lines = report(trace(program)).lines("a.c")
    assert [lines[number] for number in (4, 5, 6)] == [1, 0, 0]


def test_breaks_that_gcc_merged_are_not_confused(tmp_path):
    cases = "".join(f"case {n}:\n{f'sink += {n};' if n % 4 else ''}\nbreak;\n" for n in range(5))
    text = (f"int sink;\nvoid press(int key) {{\nswitch (key) {{\n{cases}}}\nsink++;\n}}\n"
            "int main(void) { press(0); press(0); press(2); }\n")
    lines = report(trace(build_text(tmp_path, "a.c", text))).lines("a.c")
    first, second, third, _, last = (lines[6 + 3 * n] for n in range(5))
    # The table leads both empty cases to one address, so no trace tells them apart.
    assert (first, second, third, last) == (UNKNOWN, 0, 1, UNKNOWN)


def test_an_included_body_makes_no_function_of_its_own(tmp_path):
    (tmp_path / "body.inc").write_text("n += 1;\n")
    text = 'int work(int n)\n{\n#include "body.inc"\nreturn n;\n}\nint main(void) { work(1); }\n'
    counts = trace(build_text(tmp_path, "a.c", text))
    assert report(counts).lines("body.inc") == {1: 1}
    ptcov(counts, "-o", tmp_path / "out")
    exported = run("llvm-cov", "export", "-format=lcov", tmp_path / "out.covmap",
                   f"-instr-profile={tmp_path}/out.profdata").stdout.split()
    assert sorted(row for row in exported if row.startswith("FNDA")) == ["FNDA:1,main",
                                                                         "FNDA:1,work"]


def test_a_rust_match_counts_once_for_each_value(tmp_path):
    text = ("fn size(x: Option<Option<u8>>) -> u8 {\nmatch x {\nNone => 1,\nSome(None) => 2,\n"
            "Some(Some(n)) => n,\n}\n}\nfn main() { size(None); size(None); size(Some(None)); }\n")
    lines = report(trace(build_text(tmp_path, "a.rs", text, compiler="rustc"))).lines("a.rs")
    assert [lines[number] for number in range(2, 6)] == [3, 2, 1, 0]


def test_rust_has_a_region_for_an_else_that_is_left_out(tmp_path):
    text = ("fn half(n: u8) -> u8 {\nif n > 9 {\nreturn 0;\n}\nn / 2\n}\n"
            "fn main() { half(1); half(2); half(10); }\n")
    found = report(trace(build_text(tmp_path, "a.rs", text, compiler="rustc")))
    assert [region["count"] for region in found.file("a.rs")["regions"]
            if region["line"] == 4] == [2]
