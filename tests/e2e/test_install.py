"""The libraries, and what make install, make dist and make deb produce."""
import os
import re
import shlex
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, HAS_DLFILTER, ROOT, compile_program, record, run
from library_support import (APP, build_loop, defined_symbols, loop_trace, marked_counts,
                             plugin_environment, symbol_address)

NOBODY = 65534


def make(*arguments, **options):
    """Runs make on the build under test, and never rebuilds that while other tests use it."""
    return run("make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}",
               "--assume-old=all", *arguments, **options)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def sanitizers():
    """A program that uses a library which was built with sanitizers needs them too."""
    return ["-fsanitize=address,undefined"] * ("__asan" in run("nm", BUILD / "libptcov.a").stdout)


@pytest.fixture(scope="module")
def prefix():
    # Not under pytest's folder, which other users cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        make("install", f"PREFIX={folder}/my tools", "REFRESH_LOADER=")
        yield Path(folder) / "my tools"


def build_against(prefix, source, output, compiler="gcc", static=False):
    flags = run("pkg-config", "--cflags", "--libs", *(["--static"] * static), "libptcov",
                env=dict(os.environ, PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))).stdout
    flags = flags.replace("-lptcov", "-l:libptcov.a") if static else flags
    run(compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", *sanitizers(), source, "-o", output,
        *shlex.split(flags), f"-Wl,-rpath,{prefix}/lib")
    assert ("[libptcov.so.0]" in run("readelf", "-d", output).stdout) != static
    return output


def test_no_released_symbol_leaves_and_no_internal_one_leaks():
    header = (ROOT / "plugin/include/ptcov.h").read_text()
    declared = set(re.findall(r"\b(ptcov_\w+)\((?!\))", header))
    shared = defined_symbols("--dynamic", BUILD / "libptcov.so")
    assert shared == set(Path(__file__).with_name("released_symbols.txt").read_text().split())
    assert {symbol.split("@")[0] for symbol in shared} == declared
    assert defined_symbols(BUILD / "libptcov.a") == declared


def test_the_library_neither_prints_nor_exits():
    used = set(run("nm", "--undefined-only", BUILD / "libptcov.a").stdout.split())
    assert "g_malloc" in used
    assert not used & {"printf", "puts", "perror", "stderr", "stdout", "g_print", "g_printerr",
                       "exit", "_exit", "signal", "sigaction"}


@pytest.mark.parametrize("static", [False, True])
def test_example_missed_functions(prefix, static, tmp_path):
    example = build_against(prefix, ROOT / "examples/missed_functions.c", tmp_path / "example",
                            static=static)
    recording = record(tmp_path / "perf.data", compile_program(tmp_path / "app", APP))
    line = APP.read_text().splitlines().index("int never(void)") + 1
    assert run(example, recording.path, tmp_path / "lcov").stdout == f"{APP}:{line}: never\n"
    assert "FNDA:7,often" in (tmp_path / "lcov").read_text()
    assert f"{APP}: " in run(example, APP, tmp_path / "lcov", status=1).stderr


def test_example_new_edges(prefix, tmp_path):
    example = build_against(prefix, ROOT / "examples/new_edges.c", tmp_path / "example")
    loop, bias = build_loop(tmp_path / "loop", "-static-pie"), 0x555555554000
    start = symbol_address(loop, "_start") + bias
    for turns in (1, 2, 3):
        (tmp_path / str(turns)).write_bytes(loop_trace(start, turns))
    assert run(example, loop, hex(bias), 1, 2, 3, cwd=tmp_path).stdout.splitlines() == [
        "1: 1 edges, 1 new, 0 gaps", "2: 2 edges, 1 new, 0 gaps", "3: 2 edges, 0 new, 0 gaps"]


def test_usable_from_cxx(prefix, tmp_path):
    program = build_against(prefix, ROOT / "tests/programs/library/client.cpp", tmp_path / "client",
                            compiler="g++")
    assert run(program, ROOT / "tests/fixtures/v1.counts").stdout.splitlines() == [
        "--jobs: 'many' is not a number from 1 to 1024", "/src/other.c:1-2:0 0",
        "/src/other.c:1-0:5 1"]


def test_uninstall_removes_all_that_install_put_under_destdir(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert files_under(tmp_path / "opt/x") >= {
        "bin/ptcov-perf", "include/ptcov.h", "lib/libptcov.a", "lib/libptcov.so",
        "lib/libptcov.so.0", "share/man/man1/ptcov-perf.1",
        "share/man/man3/libptcov.3", "share/bash-completion/completions/ptcov-perf",
        "share/zsh/site-functions/_ptcov-perf"}
    assert (tmp_path / "opt/x/lib/pkgconfig/libptcov.pc").read_text().startswith("prefix=/opt/x\n")
    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert not files_under(tmp_path)


def use_as_a_plain_user(command, plugin, scratch):
    scratch.mkdir()
    scratch.chmod(0o777)
    compile_program(scratch / "app", APP)
    options = {"cwd": scratch, "env": {"PATH": os.environ["PATH"], "HOME": str(scratch)}}
    if os.getuid() == 0:
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    run(command, "doctor", "--self-test", "--emulate", **options)
    run(command, "record", "--emulate", "--name-tests", "--", "sh", "-c", "./app", **options)
    run(command, **options)
    assert run(command, "who-covers", "often", "ptcov.counts", **options).stdout == "./app\n"
    assert marked_counts(scratch / "ptcov") == {"RUNS": 7, "MISSED": 0}
    run(command, "record", "--emulate", "--", "./app", **options)
    if not HAS_DLFILTER:
        return
    options["env"].update(plugin_environment())
    run("perf", "script", "--itrace=be", "--dlfilter", plugin, "--dlarg", "plugin", **options)
    assert marked_counts(scratch / "plugin") == {"RUNS": 7, "MISSED": 0}


def test_a_plain_user_runs_what_is_installed(prefix):
    use_as_a_plain_user(prefix / "bin/ptcov-perf", prefix / "lib/libptcov-dlfilter.so",
                        prefix.with_name("scratch"))


@pytest.mark.sweep
@pytest.mark.skipif(not shutil.which("lintian"), reason="needs Debian's tools")
def test_the_package_satisfies_lintian_and_runs(prefix, tmp_path):
    identity = {"DEBFULLNAME": "Test Packager", "DEBEMAIL": "packager@example.org"}
    make("deb", f"PACKAGE_DIR={tmp_path}", env=dict(os.environ, **identity))
    package, = tmp_path.glob("*.deb")
    fields = run("dpkg-deb", "--field", package).stdout
    assert "Maintainer: Test Packager <packager@example.org>" in fields
    assert re.search("^Depends: .*libdw1.*libipt2", fields, re.MULTILINE)
    run("lintian", "--fail-on", "error,warning", package)
    root = prefix.with_name("package")
    run("dpkg-deb", "--extract", package, root)
    use_as_a_plain_user(root / "usr/bin/ptcov-perf",
                        root / "usr/lib/perf-core/dlfilters/libptcov-dlfilter.so", root / "scratch")


@pytest.mark.parametrize("system, advice", [
    ("ID=debian", "Install libdw-dev libiberty-dev,"),
    ("ID=linuxmint\nID_LIKE='ubuntu debian'", "Install libdw-dev libiberty-dev,"),
    ("ID=fedora", "Install elfutils-devel binutils-devel,"),
    ("ID=arch", "Install their development packages"),
])
def test_make_names_what_is_missing(tmp_path, system, advice):
    (tmp_path / "os-release").write_text(system)
    result = make("packages", "MODULES=no-libdw:libdw-dev", "HEADERS=no-demangle.h:libiberty-dev",
                  env=dict(os.environ, OS_RELEASE=str(tmp_path / "os-release")), status=2)
    assert "Missing: no-libdw no-demangle.h\n" + advice in result.stderr


def test_all_but_the_plugin_is_built_without_perfs_header(tmp_path):
    steps = make("--dry-run", "install", f"DESTDIR={tmp_path}", "HAVE_DLFILTER=").stdout
    assert "bin/ptcov-perf" in steps and "dlfilter" not in steps


def test_a_grammar_with_another_checksum_is_not_built(tmp_path):
    (tmp_path / "tree-sitter-c-0.23.4.tgz").write_text("something else")
    result = run(ROOT / "scripts/build-tree-sitter", tmp_path / "tree-sitter-c-0.23.4", status=1)
    assert "checksum differs" in result.stderr
    assert files_under(tmp_path) == {"tree-sitter-c-0.23.4.tgz"}


def test_the_tarball_has_all_that_the_build_reads(tmp_path):
    make("dist", f"PACKAGE_DIR={tmp_path}")
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path)
    tree, = (path for path in tmp_path.iterdir() if path.is_dir())
    assert files_under(tree / "plugin") == files_under(ROOT / "plugin")
    assert (tree / "LICENSE").exists() and not (tree / ".git").exists()
    # A dry run fails for want of any source, script or template, and costs no second build.
    run("make", "--dry-run", "install", "BUILD=build", cwd=tree)
