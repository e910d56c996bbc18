"""record names the tests of a suite as its runner does, and the runner takes those names back."""
import difflib
import os
import re
import shutil

import pytest

from harness import BUILD, PROGRAMS, ptcov, run
from host_support import make_host, real_perf

LONG_NAME = "a name with spaces, a / (and [c++]?) " + "many " * 100 + "bytes"
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not re.match("MAKE|MFLAGS|CFLAGS|LD_PRELOAD", name)}


class Project:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(PROGRAMS / "suite", folder, dirs_exist_ok=True)

    def write(self, name, text, mode="w"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        with open(self.folder / name, mode) as file:
            file.write(text)

    def run(self, *command):
        return run(*command, cwd=self.folder, env=ENVIRONMENT).stdout

    def ptcov(self, *arguments):
        return ptcov(*arguments, cwd=self.folder, env=ENVIRONMENT)

    def record(self, *command, flags=()):
        recorded = self.ptcov("record", "--emulate", *flags, "--", *command)
        self.ptcov("--counts-only")
        return recorded

    def tests_of(self, function):
        return self.ptcov("who-covers", function, "ptcov.counts").stdout.splitlines()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def cmake(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("cmake"))
    project.write("CMakeLists.txt", f"""
add_executable(static_shapes test_shapes.c)
target_link_libraries(static_shapes shapes -static)
add_test(NAME static COMMAND static_shapes triangle)
add_test(NAME "{LONG_NAME}" COMMAND test_shapes triangle again)
add_test(NAME script COMMAND sh -c "./test_shapes triangle && true")
foreach(shape square triangle)
  add_test(NAME variable.${{shape}} COMMAND test_shapes)
  set_tests_properties(variable.${{shape}} PROPERTIES ENVIRONMENT SHAPE=${{shape}})
endforeach()
add_test(NAME twin1 COMMAND test_shapes cube twice)
add_test(NAME twin2 COMMAND test_shapes cube twice)
""", mode="a")
    project.run("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug")
    project.run("cmake", "--build", "build")
    return project


TRIANGLES = [LONG_NAME, "area.of_a_triangle", "script", "static", "variable.triangle"]


def test_ctest(cmake):
    cmake.record("ctest", "--test-dir", "build", "-j4")
    assert cmake.tests_of("triangle_area") == TRIANGLES
    # Nothing tells the twins apart, so neither gets the other's name.
    assert cmake.tests_of("cube_volume") == ["(no label)", "volume.of_a_cube"]
    assert "test-names" not in cmake.ptcov("report", "ptcov.counts").stdout

    cmake.ptcov("--counts-only", "--split-by", "process", "--label", "nightly")
    assert cmake.tests_of("triangle_area") == [f"nightly/{name}" for name in TRIANGLES]
    cmake.ptcov("--counts-only", "--label", "nightly")
    assert cmake.tests_of("triangle_area") == ["nightly"]


def test_ctest_takes_the_selected_names_back(cmake):
    def rerun(old, new):
        source = (cmake.folder / "shapes.c").read_text().splitlines(keepends=True)
        cmake.write("change.diff", "".join(difflib.unified_diff(
            source, [line.replace(old, new) for line in source], "a/shapes.c", "b/shapes.c")))
        regex = cmake.ptcov("select", "--patch", "change.diff", "--regex", "ptcov.counts").stdout
        listed = cmake.run("ctest", "--test-dir", "build", "-N", "-R", regex.rstrip("\n"))
        return sorted(re.findall(r"Test +#\d+: (.*)", listed))

    cmake.record("ctest", "--test-dir", "build", "-j4")
    assert rerun("/ 2", ">> 1") == TRIANGLES
    assert rerun("The code under test", "The code") == []
    # The twins ran this without a name, so all ten tests have to run.
    assert len(rerun("square_area(side) * side", "side * square_area(side)")) == 10


def test_make_in_front_of_ctest(cmake):
    cmake.record("make", "-C", "build", "test", "ARGS=-R area")
    assert cmake.tests_of("square_area") == ["area.of_a_square"]


def test_naming_can_be_turned_off(cmake):
    cmake.record("ctest", "--test-dir", "build", "-R", "static", flags=["--no-name-tests"])
    assert "test-names" not in cmake.ptcov("info", "ptcov.counts").stdout
    assert "names no test" in cmake.ptcov("--counts-only", "--split-by", "test").stderr


def test_the_kernel_records_the_names_too(cmake, tmp_path):
    environment = make_host(tmp_path, real_perf())
    environment["PATH"] += ":" + os.environ["PATH"]
    ptcov("record", "-N", "-o", "real.data", "--", "ctest", "--test-dir", "build", "-R", "area",
          cwd=cmake.folder, env=environment)
    records = cmake.run("perf", "script", "-i", "real.data", "--show-mmap-events")
    named = dict(re.findall(r"MMAP2 (\d+)/.* /memfd:ptcov-test=(.+) \(deleted\)", records))
    started = re.findall(r"MMAP2 (\d+)/.*/test_shapes$", records, re.MULTILINE)
    assert [named[pid] for pid in started] == ["area.of_a_square", "area.of_a_triangle"]


def test_without_a_list_the_suite_still_runs(project):
    assert "will have no names" in project.record("ctest").stderr


def test_plain_make(project):
    project.write("Makefile", """check: test_shapes
\t./test_shapes square
\tfor shape in triangle cube; do $(CURDIR)/test_shapes $$shape || exit; done
test_shapes:
\t$(CC) -g -o $@ shapes.c test_shapes.c
""")
    project.run("make", "test_shapes")
    project.record("make", "check")
    assert project.tests_of("square_area") == ["./test_shapes cube", "./test_shapes square"]


def test_a_preloaded_library_of_the_users_stays(project):
    project.run("gcc", "-shared", "-fPIC", "-o", "own.so", "shapes.c")
    shutil.copy(shutil.which("printenv"), project.folder)
    shown = ptcov("record", "--emulate", "--name-tests", "--", "sh", "-c", "./printenv",
                  cwd=project.folder, env={"PATH": os.environ["PATH"], "LD_PRELOAD": "./own.so",
                                           "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert re.findall("^(?:LD_|PTCOV).*", shown.stdout, re.MULTILINE) == ["LD_PRELOAD=./own.so"]
    assert f"{BUILD.resolve()}/ptcov-test-names.so" in project.ptcov("info", "perf.data").stdout


def test_a_sanitized_program_that_is_no_test_still_runs(project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("host")
    project.write("empty.c", "int main(void) { return 0; }")
    project.run("gcc", "-fsanitize=address", "-o", elsewhere / "tool", "empty.c")
    ptcov("record", "--name-tests", "--", "/bin/sh", "-c", elsewhere / "tool", cwd=project.folder,
          env=make_host(elsewhere, {}))


@pytest.mark.sweep
def test_automake(project):
    project.write("configure.ac", "AC_INIT([shapes], [1])\nAM_INIT_AUTOMAKE([foreign])\n"
                  "AC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
    project.write("Makefile.am", "bin_PROGRAMS = test_shapes\n"
                  "test_shapes_SOURCES = shapes.c test_shapes.c\n"
                  "TESTS = area_of_a_square.sh area_of_a_triangle.sh\n")
    for shape in "square", "triangle":
        project.write(f"area_of_a_{shape}.sh", f"#!/bin/sh\n./test_shapes {shape}\n")
        (project.folder / f"area_of_a_{shape}.sh").chmod(0o755)
    project.run("sh", "-c", "autoreconf -i && ./configure CFLAGS=-g && make")
    project.record("make", "check")
    name, = project.tests_of("triangle_area")
    assert re.findall("^PASS: (.*)", project.run("make", "check", f"TESTS={name}"), re.M) == [
        "area_of_a_triangle.sh"]


@pytest.mark.sweep
def test_meson(project):
    project.write("meson.build", """project('shapes', 'c')
program = executable('test_shapes', 'shapes.c', 'test_shapes.c')
test('the area of a square', program, args: 'square')
test('the area of a triangle', program, env: {'SHAPE': 'triangle'})
test('the volume of a cube', program, env: {'SHAPE': 'cube'}, suite: 'slow')
""")
    project.run("sh", "-c", "meson setup build && ninja -C build")
    project.record("meson", "test", "-C", "build", "--no-rebuild")
    assert project.tests_of("square_area") == ["the area of a square", "the volume of a cube"]
    name, = project.tests_of("triangle_area")
    assert re.search(r"1/1 (shapes / )?the area of a triangle +OK",
                     project.run("meson", "test", "-C", "build", name))


def test_cargo(project):
    project.write("Cargo.toml", '[package]\nname = "shapes"\nversion = "0.1.0"\nedition = "2021"\n')
    project.write("src/lib.rs", """
pub fn square_area(side: u32) -> u32 { side * side }
pub fn triangle_area(base: u32, height: u32) -> u32 { base * height / 2 }

#[cfg(test)]
mod tests {
    #[test] #[ignore] fn the_area_of_a_circle() {}
    #[test] fn the_area_of_a_square() { assert_eq!(super::square_area(3), 9) }
    #[test] fn the_area_of_a_triangle() {
        assert!(std::env::var("LD_PRELOAD").is_err());
        assert_eq!(std::thread::spawn(|| super::triangle_area(3, 4)).join().unwrap(), 6)
    }
}
""")
    project.run("cargo", "test", "--offline", "--tests", "--no-run")
    project.record("cargo", "test", "--offline", "--tests", "--", "--test-threads=2")
    assert project.tests_of("square_area") == ["tests::the_area_of_a_square"]
    assert not re.search("left out", project.ptcov("report", "ptcov.counts").stderr)
    name, = project.tests_of("triangle_area")
    shown = project.run("cargo", "test", "--offline", "--tests", "--", "--exact", name)
    assert re.findall(r"^test (\S+) \.\.\. ok", shown, re.M) == ["tests::the_area_of_a_triangle"]
