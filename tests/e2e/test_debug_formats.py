"""However DWARF is split, packaged or compressed, the coverage is that of a plain -g build."""
import re
import shutil
import struct
from functools import cache
from pathlib import Path

import pytest
from harness import PROGRAMS, capped, ptcov, record, run

SOURCE = PROGRAMS / "library/parts.c"
# The compiler, its flags, and the packager. GNU's dwp cannot read DWARF 5, and llvm-dwp can loop
# for ever on gcc's.
BUILDS = [("gcc", "-gdwarf-4", "dwp"), ("clang-19", "-gdwarf-5", "llvm-dwp-19"),
          ("clang-19", "-gdwarf-4 -m32", "llvm-dwp-19")]


def lcov(*arguments):
    return ptcov("export", "-f", "lcov", *arguments).stdout


def build_and_count(folder, compiler, *flags):
    for name, define in ("first", "-DFIRST"), ("second", "-DSECOND"):
        run(compiler, "-g", "-O2", *flags, define, "-c", SOURCE, "-o", f"{name}.o", cwd=folder)
    run(compiler, *flags, "-Wl,--build-id", "first.o", "second.o", "-o", "app", cwd=folder)
    record(folder / "perf.data", folder / "app")
    ptcov("--counts-only", cwd=folder)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    @cache
    def make(compiler, flags):
        plain, split = tmp_path_factory.mktemp("plain"), tmp_path_factory.mktemp("split")
        build_and_count(plain, compiler, *flags.split())
        build_and_count(split, compiler, *flags.split(), "-gsplit-dwarf")
        expected = lcov(plain / "ptcov.counts")
        # main() calls step() once, and each of the ten turns of the loop calls it twice.
        assert "FNDA:21,step\n" in expected
        shutil.copytree(split, split.with_suffix(".saved"))
        return plain, split, expected
    return make


@pytest.fixture
def enter(builds, monkeypatch):
    """Goes into the folder of a split build, as it was built, and returns the expected export."""
    def enter_build(compiler, flags):
        _, split, expected = builds(compiler, flags)
        shutil.rmtree(split)
        shutil.copytree(split.with_suffix(".saved"), split)
        monkeypatch.chdir(split)
        return expected
    return enter_build


def package(packager):
    run(packager, "-o", "app.dwp", "first.dwo", "second.dwo")
    for path in Path().glob("*.dwo"):
        path.unlink()


def compress(path, method="zstd"):
    run("objcopy", f"--compress-debug-sections={method}", path)
    assert method.upper() in run("readelf", "-t", path).stdout


@pytest.mark.parametrize("compiler, flags, packager", BUILDS)
def test_a_package_beside_the_binary_elsewhere_and_in_a_bundle(enter, compiler, flags, packager):
    expected = enter(compiler, flags)
    assert lcov() == expected
    package(packager)
    assert lcov() == expected
    Path("store").mkdir()
    Path("app.dwp").rename("store/other-name.dwp")
    assert ".dwo are missing" in ptcov("report", status=None).stderr
    assert lcov("--search-dir", "store") == expected
    ptcov("bundle", "--search-dir", "store", "ptcov.counts")
    shutil.rmtree("store")
    Path("app").unlink()
    assert lcov("ptcov.tar.zst") == expected


def test_gccs_dwarf_5_with_zstd(enter):
    expected = enter("gcc", "-gdwarf-5")
    for path in "app", "first.dwo", "second.dwo":
        compress(path)
    assert lcov() == expected


def test_a_package_of_another_build_is_not_used(enter, builds):
    enter("gcc", "-gdwarf-4")
    for path in builds("clang-19", "-gdwarf-5")[1].with_suffix(".saved").glob("*.dwo"):
        shutil.copy(path, ".")
    package("llvm-dwp-19")
    assert ".dwo are missing" in ptcov("report", status=None).stderr


def test_a_damaged_index_never_gives_other_counts(enter):
    expected = enter("clang-19", "-gdwarf-5")
    package("llvm-dwp-19")
    whole = Path("app.dwp").read_bytes()
    start, size = section_range("app.dwp", ".debug_cu_index")
    for offset in range(start, start + size, 4):
        Path("app.dwp").write_bytes(whole[:offset] + b"\xff" * 4 + whole[offset + 4:])
        result = ptcov("export", "-f", "lcov", status=None, preexec_fn=capped(5, 500))
        assert result.returncode in (0, 1)
        assert result.stdout == expected or re.search("missing|damaged", result.stderr)


def test_an_index_that_has_no_column_for_a_section_is_refused(enter):
    """A unit would otherwise take its names from the string offsets of the first unit."""
    enter("clang-19", "-gdwarf-5")
    package("llvm-dwp-19")
    content = bytearray(Path("app.dwp").read_bytes())
    start, _ = section_range("app.dwp", ".debug_cu_index")
    _, columns, _, slots = struct.unpack_from("<4I", content, start)
    kinds = start + 16 + 12 * slots
    string_offsets, macros = 6, 7
    column = struct.unpack_from(f"<{columns}I", content, kinds).index(string_offsets)
    content[kinds + 4 * column] = macros
    Path("app.dwp").write_bytes(content)
    assert re.search("missing|damaged", ptcov("export", "-f", "lcov", status=None).stderr)


@pytest.mark.parametrize("method", ["zstd", "zlib"])
@pytest.mark.parametrize("compiler, flags", [build[:2] for build in BUILDS[1:]])
def test_compressed_sections_in_each_kind_of_file(enter, compiler, flags, method):
    expected = enter(compiler, flags)
    run("llvm-dwp-19", "-o", "package", "first.dwo", "second.dwo")
    for path in "app", "first.dwo", "second.dwo", "package":
        compress(path, method)
    assert lcov() == expected
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    compress("app.debug", method)
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    for path in Path().glob("*.dwo"):
        path.unlink()
    Path("package").rename("app.dwp")
    assert lcov("-j2") == expected


def section_range(path, name):
    found = re.search(rf"{name} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", path).stdout)
    return int(found[1], 16), int(found[2], 16)


@pytest.mark.parametrize("size", [1, 2**40, 2**64 - 1])
def test_a_section_that_lies_about_its_size_is_refused(builds, tmp_path, size):
    plain, app = builds("gcc", "-gdwarf-4")[0], tmp_path / "app"
    shutil.copy(plain / "app", app)
    compress(app)
    with open(app, "r+b") as file:
        file.seek(section_range(app, ".debug_info")[0] + 8)
        file.write(struct.pack("<Q", size))
    (plain / "app").rename(tmp_path / "hidden")
    result = ptcov("report", "--binary", app, plain / "ptcov.counts", status=None,
                   preexec_fn=capped(5, 500))
    (tmp_path / "hidden").rename(plain / "app")
    assert result.returncode == 1
    assert f"{app}: its debug information cannot be decompressed" in result.stderr
