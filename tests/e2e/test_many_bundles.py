"""Bundles share the binaries that they have in common, and leave nothing under TMPDIR."""
import os
import resource
import subprocess
from pathlib import Path

import pytest
from harness import PTCOV, compile_program, exported, ptcov, record
from library_support import APP


def make_bundle(folder, *flags):
    """Returns a bundle whose binary is gone, and the emulator's own counts."""
    app = compile_program(folder / "app", APP, "-static", *flags)
    recording = record(folder / "perf.data", app)
    ptcov("bundle", "perf.data", cwd=folder)
    size = app.stat().st_size
    app.unlink()
    return folder / "ptcov.tar.zst", recording.tally("insns"), size


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("bundle"))


def copies(path, folder, count):
    for number in range(count):
        (folder / f"{number}.tar.zst").symlink_to(path)
    return sorted(folder.glob("*.tar.zst"))


def test_one_copy_of_each_binary_is_kept_and_a_kill_leaves_none(bundle, tmp_path):
    path, _, binary_size = bundle
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    os.mkfifo(tmp_path / "last")
    # Opening the last operand, a FIFO, shows that the command has read all the bundles.
    with subprocess.Popen([PTCOV, "report", *copies(path, tmp_path, 20), tmp_path / "last"],
                          env={"TMPDIR": str(scratch)}) as process, open(tmp_path / "last", "wb"):
        held = [link.stat() for link in Path(f"/proc/{process.pid}/fd").iterdir()
                if os.readlink(link).startswith(str(scratch))]
        process.kill()
    assert binary_size <= sum(file.st_size for file in held) < 2 * binary_size
    assert not list(scratch.iterdir())


def test_more_bundles_than_descriptors_add_up(bundle, tmp_path):
    path, tally, _ = bundle
    ptcov("merge", "-o", tmp_path / "sum", *copies(path, tmp_path, 40),
          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)))
    assert exported(tmp_path / "sum", "insns") == \
        {place: (40 * count,) for place, (count,) in tally.items()}


def test_two_builds_at_one_path_stay_apart(tmp_path):
    """Without build ids, only its own bundle says which binary a recording means."""
    total = 0
    for turns in 7, 8:
        path, tally, _ = make_bundle(tmp_path, "-Wl,--build-id=none", f"-DTURNS={turns}")
        path.rename(tmp_path / f"{turns}.bundle")
        total += sum(count for count, in tally.values())
    report = ptcov("7.bundle", "8.bundle", cwd=tmp_path).stdout
    assert f"Counted {total} instructions in 2 binaries" in report
