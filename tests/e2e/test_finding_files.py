"""Finding and verifying binaries and debug files. llvm-cov must show app.c's known counts."""
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from harness import compile_program, ptcov, record, run
from library_support import APP, build_id, llvm_lcov, marked_counts

COVERED = {"RUNS": 7, "MISSED": 0}
NO_ID = "-Wl,--build-id=none"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Nothing is found but what a test puts there."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def traced(tmp_path):
    """Builds and records ./app, and empties the cache that the recorder may have filled."""
    def build_and_record(*flags):
        app = compile_program(tmp_path / "app", APP, *flags)
        record(tmp_path / "perf.data", app)
        shutil.rmtree(tmp_path / "home/.debug", ignore_errors=True)
        return app
    return build_and_record


def covered(*arguments):
    result = ptcov(*arguments)
    assert marked_counts("ptcov") == COVERED
    return result


def move(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target)


def split_off_debug_file(app, target, link=True):
    run("objcopy", "--only-keep-debug", app, "app.debug")
    run("objcopy", "--strip-all", *(["--add-gnu-debuglink=app.debug"] if link else []), app)
    return move(app.with_name("app.debug"), target)


def test_a_missing_binary_names_the_places_and_each_flag_finds_it(traced, tmp_path):
    app = traced("-static")
    moved = move(app, tmp_path / "root" / app.relative_to("/"))
    message = ptcov(status=1).stderr
    assert f"{app}: not found (tried {app}, {tmp_path}/home/.debug/" in message
    assert "--symfs" in message and "no debug information" not in message
    covered("--symfs", "root")
    renamed = move(moved, tmp_path / "deep/er/ränamed bin")
    covered("--binary", renamed)
    (tmp_path / "deep/loop").symlink_to(tmp_path / "deep")
    os.mkfifo(tmp_path / "deep/fifo")
    covered("--search-dir", "deep")
    assert "absent: No such file" in ptcov("--search-dir", "absent", status=1).stderr


def test_a_rebuilt_binary_is_refused_unless_perf_kept_a_copy(traced, tmp_path):
    app = traced("-static")
    recorded = build_id(app)
    original = move(app, tmp_path / "original")
    compile_program(app, APP, "-static", "-DTURNS=8")
    message = ptcov(status=1).stderr
    assert recorded in message and build_id(app) in message
    assert not (tmp_path / "ptcov.counts").exists()
    rebuilt = move(app, tmp_path / "new/app")
    assert f"{rebuilt}: not the build that ran" in ptcov("--binary", rebuilt, status=1).stderr
    rebuilt.rename(app)
    run("perf", "buildid-cache", "--add", original)
    original.unlink()
    covered()


@pytest.mark.parametrize("flags", [
    ("-fuse-ld=lld", "-Wl,--build-id=fast"),
    ("-fuse-ld=gold", "-Wl,--build-id=md5", "-no-pie"),
    ("-fuse-ld=mold", "-Wl,--build-id=sha256"),
    ("-fuse-ld=bfd", "-Wl,--build-id=0x1122330000000000"),
])
def test_linkers_and_lengths_of_build_id(traced, flags):
    traced(*flags)
    assert "verified" not in covered().stderr


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_without_a_build_id_the_digest_survives_strip(traced, linker, tmp_path):
    app = traced(NO_ID, f"-fuse-ld={linker}")
    full = shutil.copy(app, tmp_path / "full")
    run("strip", app)
    assert f"{app}: could not be verified" in ptcov("--counts-only").stderr
    covered("ptcov.counts", "--binary", full)
    compile_program(app, APP, NO_ID, f"-fuse-ld={linker}", "-DTURNS=8")
    assert "not the build that ran" in ptcov("ptcov.counts", status=1).stderr


def test_without_a_build_id_symfs_hides_the_recorded_path(traced, tmp_path):
    app = traced(NO_ID, "-static")
    assert "not found" in ptcov("--symfs", tmp_path / "container", status=1).stderr
    covered("--binary", move(app, tmp_path / "elsewhere/app"))


def test_a_bundle_lends_no_unverified_binary_to_another_recording(traced):
    traced(NO_ID)
    ptcov("bundle", "-o", "old.bundle", "perf.data")
    traced(NO_ID, "-fstack-protector-all", "-DTURNS=8")
    ptcov("old.bundle", "perf.data", "--max-loss", "0")
    assert marked_counts("ptcov")["RUNS"] == 7 + 8


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, partial(os.symlink, "/dev/zero")])
def test_other_things_at_the_path_do_not_hang(traced, make, tmp_path):
    app = traced("-static")
    split_off_debug_file(app, tmp_path / "away")
    make(tmp_path / "app.debug")
    assert "no debug information" in ptcov(status=1, timeout=60).stderr
    app.unlink()
    make(app)
    assert "not a regular file" in ptcov(status=1, timeout=60).stderr


@pytest.mark.parametrize("flags", [(), (NO_ID,)])
def test_debug_link_is_followed_and_a_stale_file_is_refused(traced, flags, tmp_path):
    app = traced(*flags)
    debug_file = split_off_debug_file(app, tmp_path / ".debug/app.debug")
    covered()
    move(debug_file, tmp_path / "debug/app.debug")
    covered("--search-dir", "debug")
    compile_program(tmp_path / "other", APP, *flags, "-O1")
    run("objcopy", "--only-keep-debug", "other", "app.debug")
    assert "app.debug is not the debug file of this build" in ptcov(status=1).stderr


def test_a_namesake_that_cannot_be_verified_is_not_used(traced, tmp_path):
    split_off_debug_file(traced(NO_ID), tmp_path / "app.debug", link=False)
    assert "no debug information" in ptcov(status=1).stderr


def test_debug_file_by_build_id(traced, tmp_path):
    app = traced()
    identity = build_id(app)
    by_id = tmp_path / f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
    split_off_debug_file(app, by_id, link=False)
    covered("--symfs", "root")
    renamed = move(by_id, tmp_path / "symbols/any/name")
    covered("--search-dir", "symbols")
    covered("--binary", renamed)
    app.unlink()
    assert "holds no code" in ptcov("--binary", renamed, "--counts-only").stderr


def test_no_debug_information_keeps_the_counts(traced, tmp_path):
    app = traced()
    full = shutil.copy(app, tmp_path / "full")
    run("strip", app)
    message = ptcov(status=1).stderr
    assert f"{app}: no debug information" in message and "-g" in message
    assert not (tmp_path / "ptcov.profdata").exists()
    covered("ptcov.counts", "--binary", full)


@pytest.mark.parametrize("flags", [
    ("-gdwarf-4", "-gsplit-dwarf"),
    ("-gdwarf-5", "-gsplit-dwarf"),
    ("-gz=zlib",),
    ("-gz=zlib-gnu",),
])
def test_split_and_compressed_dwarf(traced, flags):
    traced(*flags)
    covered()
    assert "FNDA:7,often" in llvm_lcov("ptcov")


def test_a_fifo_in_place_of_a_dwo_file_does_not_hang(traced, tmp_path):
    traced("-gsplit-dwarf")
    dwo, = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    assert f"{dwo}: not a regular file" in ptcov(status=None, timeout=60).stderr


def share_with_dwz(app, *flags):
    run("dwz", "-m", "common.dwz", app, compile_program(app.with_name("twin"), APP, *flags))
    return app.with_name("common.dwz")


def test_dwz_file_is_found_and_verified(traced, tmp_path):
    shared = share_with_dwz(traced(), "-DTURNS=8")
    covered()
    move(shared, tmp_path / "debug/moved")
    share_with_dwz(compile_program(tmp_path / "other", APP, "-O1"), "-O2")
    result = ptcov(status=None)
    assert "common.dwz is missing or of another build" in result.stderr
    covered("--search-dir", "debug")
    assert "FNDA:7,often" in llvm_lcov("ptcov")


@pytest.fixture
def debuginfod(tmp_path, monkeypatch):
    """The folder behind a server on loopback. The protocol is a GET of buildid/ID/debuginfo."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "served/buildid"
        server.shutdown()


def test_debuginfod_is_asked_and_not_trusted(traced, debuginfod, tmp_path):
    app = traced()
    served = split_off_debug_file(app, debuginfod / build_id(app) / "debuginfo", link=False)
    covered()
    shutil.rmtree(tmp_path / "home/.cache")
    compile_program(served, APP, "-DTURNS=8")
    assert "debuginfo is not the debug file of this build" in ptcov(status=1).stderr


def test_debuginfod_is_asked_for_a_dwz_file(traced, debuginfod):
    shared = share_with_dwz(traced(), "-DTURNS=8")
    move(shared, debuginfod / build_id(shared) / "debuginfo")
    covered()
    assert "FNDA:7,often" in llvm_lcov("ptcov")


def test_when_the_program_is_gone_the_shell_that_started_it_is_not_blamed(tmp_path):
    app = compile_program(tmp_path / "app", APP)
    record(tmp_path / "perf.data", "/usr/bin/env", app, engine="qemu", flags=["-N"])
    ptcov("--counts-only")
    app.unlink()
    message = ptcov("report", "ptcov.counts", status=1).stderr
    assert f"{app}: not found" in message and "/env" not in message
