"""Whatever happens to a run, it leaves the old outputs or the new ones, whole."""
import itertools
import os
import resource
import signal
import subprocess
from pathlib import Path

import perf_writer as w
import pytest
from counts_format import imported, section, source_file, totals, write_counts
from harness import PTCOV, exported, ptcov, run
from output_support import (TRACE, WRITERS, build_interfere, copy_inputs, make_inputs,
                            write_recording)

OLD = b"old"
# One command for each way of writing: a set of files, a stream, and one file from memory.
TYPICAL = ("perf.data", "bundle perf.data", "import in.info")


def sweep_unless(is_typical, *values):
    return pytest.param(*values, marks=[] if is_typical else [pytest.mark.sweep])


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def interfere(tmp_path_factory):
    library = build_interfere(tmp_path_factory.mktemp("interfere"))

    def moments(fault, *arguments, before):
        """Yields the result of one run for each moment at which the fault can strike."""
        for moment in itertools.count(1):
            before()
            result = ptcov(*arguments, status=None, preexec_fn=default_signals, env=dict(
                os.environ, LD_PRELOAD=str(library), FAULT=f"{moment} {fault}",
                ASAN_OPTIONS="verify_asan_link_order=0"))
            if "fault injected" not in result.stderr:
                assert result.returncode == 0 and moment > 3
                return
            yield result

    return moments


@pytest.fixture(autouse=True)
def folder(inputs, tmp_path, monkeypatch):
    copy_inputs(inputs, tmp_path)
    monkeypatch.chdir(tmp_path)


def default_signals():
    """A shell ignores some for what it starts in the background."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def outputs():
    return {path.name: path.read_bytes() for path in Path().glob("out*")}


def restore(files):
    for path in Path().glob("out*"):
        path.unlink()
    for name, content in files.items():
        Path(name).write_bytes(content)


def old_and_new(command):
    ptcov(*command.split(), "-o", "out")
    assert sorted(outputs()) == WRITERS[command]
    return dict.fromkeys(WRITERS[command], OLD), outputs()


@pytest.mark.parametrize("command, number", [
    *(sweep_unless(command in TYPICAL, command, signal.SIGINT) for command in WRITERS),
    *(sweep_unless(False, "perf.data", number)
      for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT))])
def test_a_signal_at_any_moment(interfere, command, number):
    old, new = old_and_new(command)
    seen = []
    for result in interfere(f"signal {int(number)}", *command.split(), "-o", "out",
                            before=lambda: restore(old)):
        assert result.returncode == -number
        seen.append(outputs())
        assert seen[-1] in (old, new)
    assert old in seen and new in seen


@pytest.mark.parametrize("command", [sweep_unless(command == "perf.data", command)
                                     for command in WRITERS])
def test_a_kill_at_any_moment_leaves_each_file_whole(interfere, command):
    old, new = old_and_new(command)
    for result in interfere(f"signal {int(signal.SIGKILL)}", *command.split(), "-o", "out",
                            before=lambda: restore(old)):
        assert result.returncode == -signal.SIGKILL
        assert all(outputs()[name] in (OLD, new[name]) for name in new)


@pytest.mark.parametrize("size", [sweep_unless(False, 0), 4096])
@pytest.mark.parametrize("command, victim", [
    ("perf.data", "perf.data"), ("perf.data", "spin"), ("bundle perf.data", "perf.data"),
    ("merge in.counts in.counts", "in.counts"), ("import in.info", "in.info"),
    ("profile merge in.proftext", "in.proftext")])
def test_an_input_shrinks_at_any_moment(interfere, command, victim, size):
    old, new = old_and_new(command)
    whole = Path(victim).read_bytes()
    failures = 0

    def before():
        restore(old)
        Path(victim).write_bytes(whole)

    for result in interfere(f"shrink {victim} {min(size, len(whole) // 2)}", *command.split(),
                            "-o", "out", before=before):
        assert result.returncode in (0, 1) and sorted(outputs()) == sorted(new)
        if result.returncode:
            failures += 1
            assert "ptcov-perf: " in result.stderr
            # Counts are written even if the binary has by then lost its debug information.
            assert outputs() in (old, {**old, "out.counts": new.get("out.counts")})
        elif outputs() != new:
            assert "Lost" in result.stderr or "warning" in result.stderr
    assert failures


@pytest.mark.parametrize("command", WRITERS)
def test_the_disk_fills_up_during_any_file(command):
    old, new = old_and_new(command)
    for room in {0, *(len(content) - 1 for content in new.values())}:
        restore(old)
        result = ptcov(*command.split(), "-o", "out", status=1, preexec_fn=lambda: (
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))))
        assert "free some space" in result.stderr
        assert outputs() == old


@pytest.mark.parametrize("command", WRITERS)
def test_a_place_that_cannot_be_written(command):
    """No permission stops root, but nobody can make a file in /proc or over a folder."""
    assert "choose a writable place" in ptcov(*command.split(), "-o", "/proc/out", status=1).stderr
    *others, last = WRITERS[command]
    restore(dict.fromkeys(others, OLD))
    os.mkdir(last)
    assert "choose a writable place" in ptcov(*command.split(), "-o", "out", status=1).stderr
    os.rmdir(last)
    assert outputs() == dict.fromkeys(others, OLD)


@pytest.mark.parametrize("command", [
    "perf.data", "export -f lcov in.counts", "report in.counts", "info perf.data",
    "info in.counts", "diff in.counts in.counts", "profile show in.proftext", "--help",
    "explain spin.S:6 in.counts", "--version"])
def test_standard_output_is_full_or_closed(command):
    reader, closed = os.pipe()
    os.close(reader)
    full = os.open("/dev/full", os.O_WRONLY)
    for output, cause in (closed, "Broken pipe; its reader"), (full, "on device; redirect it"):
        result = subprocess.run([PTCOV, *command.split()], stdout=output, stderr=subprocess.PIPE,
                                text=True)
        os.close(output)
        assert result.returncode == 1 and cause in result.stderr


def test_a_fifo_that_is_not_read_does_not_block_signals():
    os.mkfifo("out")
    Path("long.proftext").write_text("".join(f"f{n}\n1\n1\n1\n\n" for n in range(20000)))
    with subprocess.Popen([PTCOV, "profile", "merge", "long.proftext", "-o", "out"],
                          preexec_fn=default_signals) as process, open("out", "rb") as fifo:
        assert fifo.read(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_runs_with_one_prefix_do_not_mix_their_files():
    write_recording(Path("other.data"), w.period(100, 1))
    expected = []
    for recording in "perf.data", "other.data":
        ptcov(recording, "-o", "out")
        expected.append(outputs())
    for _ in range(10):
        runs = [subprocess.Popen([PTCOV, recording, "-o", "out"], stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL)
                for recording in ["perf.data", "other.data"] * 2]
        assert [process.wait() for process in runs] == [0] * 4
        assert outputs() in expected


def test_counts_saturate_in_every_view():
    most = 2**64 - 1
    write_counts(Path("big.counts"), totals(), section(2, 0, 2, b"id", "/app"),
                 section(3, "", 16, 1, 2, most - 1, most - 1, 0))
    ptcov("merge", "big.counts", "big.counts", "-o", "sum.counts")
    assert exported("sum.counts", "insns") == {("/app", 16): (most,)}
    assert exported("sum.counts", "branches") == {("/app", 16): (most, 0)}
    write_counts(Path("big.counts"), totals(), imported("", source_file("/a.c", [(1, most - 1)])))
    assert f"DA:1,{most}\n" in ptcov("export", "-f", "lcov", "big.counts", "big.counts").stdout


@pytest.mark.parametrize("named", ["fifo", "/dev/zero", "/dev/stdin", ".", "loop", "script"])
def test_what_a_recording_names_is_not_waited_for_run_or_written(named):
    os.mkfifo("fifo")
    os.symlink("loop", "loop")
    Path("script").write_text("#!/bin/sh\ntouch ran\n")
    Path("script").chmod(0o755)
    Path("odd.data").write_bytes(w.as_file(w.one_run(Path.cwd() / named, TRACE)))
    before = run("ls", "-l", "--full-time").stdout
    reader, writer = os.pipe()
    assert "nothing could be decoded" in ptcov("odd.data", status=1, stdin=reader).stderr
    ptcov("info", "odd.data", stdin=reader)
    ptcov("bundle", "odd.data", "-o", "/dev/null", status=None, stdin=reader)
    os.close(reader)
    os.close(writer)
    assert run("ls", "-l", "--full-time").stdout == before
