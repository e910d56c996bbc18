"""Lines, functions and branches, across compilers, linkers and languages."""
import os
import shutil

import pytest
from harness import compile_program, ptcov, run
from source_support import (FLOW, SOURCES, UNKNOWN, build_and_trace, check_comments, line_of,
                            report, trace)

CLANG = "clang-14"
SECTIONS = "-ffunction-sections"


def check_flow(found):
    check_comments(found, *FLOW, SOURCES / "shared.h")
    assert found.names() == ["flow.c", "other.c", "shared.h"]
    assert found.functions("flow.c") == {"never_called": 0, "same_name": 12, "leave": 1,
                                         "choose": 9, "protected": 4, "main": 1}
    assert found.functions("other.c") == {"same_name": 1, "other": 1}
    assert found.functions("shared.h") == {"clamp": 4}
    assert not found.warnings


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""),
    ("gcc", "-gdwarf-4 -no-pie -fuse-ld=gold"),
    ("gcc", "-gdwarf-2 -gz -fuse-ld=mold"),
    ("gcc", "-gdwarf64 -gz=zlib-gnu"),
    ("gcc", "-gsplit-dwarf"),
    ("gcc", "-gsplit-dwarf -gdwarf-4"),
    ("gcc", "-flto"),
    ("gcc", "-m32"),
    (CLANG, ""),
    (CLANG, "-gdwarf-4 -fuse-ld=lld"),
    (CLANG, "-gsplit-dwarf"),
])
def test_unoptimised_counts(tmp_path, compiler, flags):
    run(compiler, "-g", "-c", *flags.split(), *FLOW, cwd=tmp_path)
    run(compiler, "-g", *flags.split(), "flow.o", "other.o", "-o", "program", cwd=tmp_path)
    check_flow(report(trace(tmp_path / "program")))


def test_zstd_sections_are_read_or_named_with_a_remedy_that_works(tmp_path):
    counts = build_and_trace(tmp_path, *FLOW, "-Wl,--compress-debug-sections=zstd")
    if "objcopy --decompress-debug-sections" in report(counts).warnings:
        run("objcopy", "--decompress-debug-sections", tmp_path / "program")
    check_flow(report(counts))


def test_dwz_file(tmp_path):
    program = compile_program(tmp_path / "program", *FLOW)
    shutil.copy(program, tmp_path / "sibling")
    run("dwz", "-m", tmp_path / "common", program, tmp_path / "sibling")
    check_flow(report(trace(program)))


def test_missing_split_file_is_named_and_lines_survive(tmp_path):
    run("gcc", "-g", "-gsplit-dwarf", *FLOW, "-o", "program", cwd=tmp_path)
    next(tmp_path.glob("*other.dwo")).unlink()
    found = report(trace(tmp_path / "program"))
    assert "other.dwo are missing" in found.warnings
    assert found.lines("other.c")[line_of(FLOW[1], "x + 2")] == 1
    assert found.functions("other.c") == {"same_name": 1, "other": 1}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-4"), (CLANG, "-gdwarf-5"), (CLANG, "-gdwarf-4 -m32"),
])
def test_moved_split_files_are_found_or_claim_nothing(tmp_path, compiler, flags):
    source, built, root = SOURCES / "optimized.c", tmp_path / "built", tmp_path / "root"
    built.mkdir()
    run(compiler, "-g", "-O2", "-gsplit-dwarf", *flags.split(), "-c", FLOW[1], source, cwd=built)
    counts = build_and_trace(tmp_path, *built.glob("*.o"), *flags.split())
    in_place = report(counts)
    check_comments(in_place, source)
    moved = root / str(built)[1:]
    shutil.move(built, moved)
    for option in "--symfs", "--search-dir":
        assert report(counts, option, root) == in_place
    ptcov("bundle", "-o", tmp_path / "bundle", counts, "--search-dir", root)

    shutil.copy(moved / "other.dwo", moved / "optimized.dwo")
    assert report(tmp_path / "bundle").files == in_place.files
    stale = report(counts, "--symfs", root)
    assert "such as optimized.dwo are missing" in stale.warnings
    assert 0 not in stale.functions(source.name).values()


def test_missing_split_file_gives_no_false_zero(tmp_path):
    source = tmp_path / "inlined.c"
    source.write_text("volatile int sink;\nvoid both(void)\n{\nsink++;\n}\n"
                      "int main(void) { both(); }\n")
    run("gcc", "-g", "-O2", "-gsplit-dwarf", "-c", source, cwd=tmp_path)
    counts = build_and_trace(tmp_path, tmp_path / "inlined.o")
    assert report(counts).functions(source.name) == {"both": 1, "main": 1}
    (tmp_path / "inlined.dwo").unlink()
    found = report(counts)
    assert found.functions(source.name) == {"both": UNKNOWN, "main": 1}
    assert found.lines(source.name)[4] == 1
    ptcov("report", counts, "--fail-under-lines", 1, status=3)


@pytest.mark.parametrize("flag", ["-gno-column-info", "-gno-as-loc-support"])
def test_lines_without_columns(tmp_path, flag):
    found = report(build_and_trace(tmp_path, flag, *FLOW))
    check_comments(found, FLOW[1], SOURCES / "shared.h")
    assert found.lines("flow.c")[line_of(FLOW[0], "sink = clamp")] == 3 and not found.warnings


def test_line_tables_only(tmp_path):
    found = report(build_and_trace(tmp_path, "-gline-tables-only", *FLOW, compiler=CLANG))
    assert found.functions("other.c") == {"same_name": 1, "other": 1}
    assert found.lines("flow.c")[line_of(FLOW[0], "sink = 21")] == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_discarded_function_credits_nothing(tmp_path, linker):
    """The dead function is long enough for its rows, which start at 0, to overlap live code."""
    dead = tmp_path / "dead.c"
    dead.write_text("extern volatile int sink;\nvoid dead(void) {\n" + "sink++;\n" * 1500 + "}\n")
    found = report(build_and_trace(tmp_path, dead, *FLOW, SECTIONS, "-Wl,--gc-sections",
                                   f"-fuse-ld={linker}"))
    assert "dead.c" not in found.names()
    assert "never_called" not in found.functions("flow.c")
    assert line_of(FLOW[0], "x * 3") not in found.lines("flow.c")
    check_comments(found, SOURCES / "other.c", SOURCES / "shared.h")


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-plt", "-m32 -fno-pie -no-pie"])
def test_stack_protector_leaves_no_trace(tmp_path, compiler, flags):
    def shape(protector):
        program = compile_program(tmp_path / protector[1:], *FLOW, *flags.split(), protector,
                                  compiler=compiler)
        assert ("__stack_chk_fail" in run("nm", program).stdout) == protector.endswith("all")
        found = report(trace(program))
        return ({line for line, count in found.lines("other.c").items() if not count},
                len(found.file("other.c")["branches"]), len(found.file("flow.c")["branches"]))

    assert shape("-fstack-protector-all") == shape("-fno-stack-protector")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O3 -gdwarf-4"), ("gcc", "-O2 -flto"), ("gcc", "-O2 -gsplit-dwarf"),
    ("gcc", "-O2 -m32"),
    (CLANG, "-O2"), (CLANG, "-O3 -gdwarf-4"), (CLANG, "-O2 -flto -fuse-ld=lld"),
])
def test_optimised_counts(tmp_path, compiler, flags):
    source = SOURCES / "optimized.c"
    run(compiler, "-g", *flags.split(), source, "-o", "program", cwd=tmp_path)
    found = report(trace(tmp_path / "program"))
    if (compiler, flags) == ("gcc", "-O2"):
        symbols = run("nm", tmp_path / "program").stdout
        assert all(clone in symbols for clone in (".cold", "split.part.", "cloned.constprop."))
    check_comments(found, source)
    # gcc 14 drops the calls of split() that do nothing.
    [split] = [item for item in found.file(source.name)["functions"] if item["name"] == "split"]
    assert split["count"] == 21 or (split["at_least"] and 0 < split["count"] < 21)
    assert found.functions(source.name) == {
        "note": 24, "rare": 2, "inlined": 10, "has_cold_part": 7, "split": split["count"],
        "starts_with_loop": 1, "cloned": 7, "checked": 1, "main": 1}
    assert not found.warnings


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-pie -no-pie"])
def test_misleading_shapes(tmp_path, compiler, flags):
    source = SOURCES / "shapes.c"
    check_comments(report(build_and_trace(tmp_path, source, *flags.split(), compiler=compiler)),
                   source)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2 -DLINKAGE=static"),
    ("gcc", f"{SECTIONS} -fuse-ld=gold -Wl,--icf=all"),
    (CLANG, f"-O2 {SECTIONS} -fuse-ld=lld -Wl,--icf=all"),
    (CLANG, f"-O2 {SECTIONS} -fuse-ld=mold -Wl,--icf=all"),
])
def test_folded_functions_claim_nothing(tmp_path, compiler, flags):
    source = SOURCES / "twins.c"
    counts = build_and_trace(tmp_path, source, *flags.split(), compiler=compiler)
    found = report(counts)
    functions = found.functions(source.name)
    assert functions.pop("main") == 1 and set(functions.values()) == {UNKNOWN}
    assert {count for line, count in found.lines(source.name).items()
            if line < line_of(source, "int main")} == {UNKNOWN}
    assert "cannot tell which of them ran" in found.warnings
    explained = [ptcov("explain", f"twins.c:{line_of(source, name) + 2}", counts).stdout
                 for name in ("int first_twin", "int second_twin")]
    assert any("Its function was folded" in text for text in explained)


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_merged_tails_claim_nothing_false(tmp_path, compiler):
    source = SOURCES / "tails.c"
    found = report(build_and_trace(tmp_path, "-Os", source, compiler=compiler))
    assert run("objdump", "-d", tmp_path / "program").stdout.count(" <note>\n") == 1
    check_comments(found, source)


@pytest.mark.parametrize("compiler", ["g++", "clang++-14"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cxx(tmp_path, compiler, level):
    sources = [SOURCES / "features.cpp", SOURCES / "elsewhere.cpp"]
    found = report(build_and_trace(tmp_path, level, *sources, compiler=compiler))
    check_comments(found, sources[0], SOURCES / "boxes.hpp")
    assert found.names() == ["boxes.hpp", "elsewhere.cpp", "features.cpp"]
    in_header = found.functions("boxes.hpp")
    assert (in_header["_Z5storeIlEvT_"], in_header["_Z5storeIcEvT_"]) == (4, 1)
    assert in_header["_Z8outlinedi"] == 2
    explained = ptcov("explain", f"boxes.hpp:{line_of(SOURCES / 'boxes.hpp', 'sizeof(T)')}",
                      tmp_path / "program.counts").stdout
    assert "store<long>(long)" in explained and "_Z" not in explained
    assert found.functions("features.cpp")["_ZL7guardedi"] == 3
    # Finding the catch clause takes jumps, but the source has no condition there.
    assert {branch["line"] for branch in found.file("features.cpp")["branches"]} == {
        line_of(sources[0], "if (x == 2)"), line_of(sources[0], "for (int")}


def test_exception_in_inlined_code_is_no_further_call(tmp_path):
    source = tmp_path / "thrown.cpp"
    source.write_text("#include <stdexcept>\nvolatile int sink, three = 3;\n"
                      "static void pick(int x) { // = 3\n"
                      "sink = x;\n"
                      "if (x == three - 2) throw std::runtime_error(\"one\");\n"
                      "}\n"
                      "int main() { for (int i = 0; i < three; i++) try {\n"
                      "pick(i); // = 3\n"
                      "} catch (...) {} }\n")
    check_comments(report(build_and_trace(tmp_path, "-O2", source, compiler="clang++-14")), source)


def test_constructor_is_one_function_across_builds(tmp_path):
    source = tmp_path / "made.cpp"
    source.write_text("volatile int sink;\nstruct S {\nS() { sink = 1; }\n};\n"
                      "int main() { S s; }\n")
    plain, optimised = (trace(compile_program(tmp_path / level[1:], source, level))
                        for level in ("-O0", "-O2"))
    assert report(plain, optimised).functions(source.name) == {"_ZN1SC2Ev": 2, "main": 2}


@pytest.mark.parametrize("level", ["0", "2"])
def test_rust(tmp_path, level):
    source = SOURCES / "generics.rs"
    run("rustc", "-g", f"-Copt-level={level}", source, "-o", tmp_path / "program")
    found = report(trace(tmp_path / "program"))
    assert found.names() == [source.name]
    check_comments(found, source)
    assert sorted(count for name, count in found.functions(source.name).items()
                  if "4show" in name) == [0, 1, 3]


def test_go(tmp_path):
    source = SOURCES / "stacks.go"
    run("go", "build", "-o", tmp_path / "program", source,
        env={**os.environ, "GOCACHE": str(tmp_path / "cache"), "CGO_ENABLED": "0"})
    found = report(trace(tmp_path / "program"))
    assert found.names() == [source.name]
    check_comments(found, source)
    assert found.functions(source.name) == {"main.descend": 201, "main.small": 1, "main.main": 1}


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_assembly(tmp_path, compiler):
    source = SOURCES / "count.S"
    program = compile_program(tmp_path / "program", source, "-nostdlib", "-static",
                              compiler=compiler)
    found = report(trace(program, engine="ptrace"))
    check_comments(found, source)
    assert found.functions(source.name) == {"_start": 1, "helper": 5}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_crash_credits_no_later_line(tmp_path, level):
    source = tmp_path / "crash.c"
    source.write_text("#include <signal.h>\n#include <unistd.h>\nvolatile int sink, *nowhere;\n"
                      "static void quit(int signal) { _exit(signal - SIGSEGV); }\n"
                      "__attribute__((noinline)) void crash(void) {\n"
                      "sink = 1; // = 1\n"
                      "*nowhere = 2;\n"
                      "sink = 3; // = 0\n"
                      "}\n"
                      "int main(void) { signal(SIGSEGV, quit); crash(); }\n")
    program = compile_program(tmp_path / "program", source, "-static", level)
    check_comments(report(trace(program, engine="ptrace")), source)


def test_threads_do_not_change_the_result(tmp_path):
    """The 400 units have enough lines to be shared among threads."""
    unit = tmp_path / "unit.c"
    unit.write_text("extern volatile int sink;\n__attribute__((used)) static void busy(void) {\n"
                    + "if (sink) sink++;\n" * 100 + "}\n")
    copy = compile_program(tmp_path / "unit.o", "-c", unit)
    build_and_trace(tmp_path, *FLOW, *[copy] * 400)
    outputs = []
    for jobs in 1, 4:
        ptcov(tmp_path / "program.data", "-j", jobs, "-o", tmp_path / "out")
        outputs.append([(tmp_path / f"out.{suffix}").read_bytes()
                        for suffix in ("covmap", "profdata")])
    assert outputs[0] == outputs[1]
    check_comments(report(tmp_path / "out.counts"), *FLOW)


def test_damaged_unit_is_named_and_the_rest_is_reported(tmp_path):
    other = compile_program(tmp_path / "other.o", "-c", FLOW[1])
    run("objcopy", f"--dump-section=.debug_line={tmp_path}/lines", other)
    lines = (tmp_path / "lines").read_bytes()
    other.write_bytes(other.read_bytes().replace(lines, lines[:4] + b"\x63" + lines[5:]))
    found = report(build_and_trace(tmp_path, other, FLOW[0]))
    assert "damaged debug information, as in" in found.warnings and "other.c" in found.warnings
    check_comments(found, FLOW[0])
