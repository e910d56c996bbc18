"""The main job's command line: operands, outputs, signals and exit statuses."""
import fcntl
import os
import pty
import resource
import shlex
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import PTCOV, Recording, compile_program, exported, ptcov, read_to_end, record, run
from library_support import (APP, LOOP, LOOP_COUNTS, SUFFIXES, build_loop, loop_trace,
                             marked_counts, read_outputs, symbol_address)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("main_job")
    return record(folder / "perf.data", compile_program(folder / "app", APP))


@pytest.fixture(autouse=True)
def folder(recording, tmp_path, monkeypatch):
    shutil.copy(recording.path, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_defaults_write_three_files_and_a_summary(recording):
    result = ptcov()
    assert sorted(os.listdir()) == ["perf.data", *(f"ptcov{suffix}" for suffix in SUFFIXES)]
    assert marked_counts("ptcov") == {"RUNS": 7, "MISSED": 0}
    executed = sum(count for count, in recording.tally("insns").values())
    assert f"Counted {executed} instructions" in result.stdout
    assert "2 of 3 functions" in result.stdout
    assert result.stdout.endswith("llvm-cov show ptcov.covmap -instr-profile=ptcov.profdata\n")
    assert "Trace loss: none" in result.stderr and "\r" not in result.stderr


@pytest.mark.parametrize("given, prefix", [
    ("out.profdata", "out"), ("sub/", "sub/ptcov"), ("-it's $x", "-it's $x"), ("größe", "größe")])
def test_the_printed_command_works_for_any_prefix(given, prefix):
    os.mkdir("sub")
    result = ptcov("perf.data", f"--output={given}", env=dict(os.environ, LC_ALL="C"))
    assert all(os.path.exists(prefix + suffix) for suffix in SUFFIXES)
    assert "7|\treturn sum + turn" in run(
        "llvm-cov-14", *shlex.split(result.stdout.splitlines()[-1])[1:]).stdout


def test_operands_add_up_in_any_order(folder):
    ptcov("--counts-only", "-o", "one")
    assert not os.path.exists("one.profdata")
    ptcov("bundle", "-o", "run.bundle", "perf.data")
    ptcov("perf.data", "one.counts", "run.bundle", "-o", "a")
    ptcov("-o", "b", "run.bundle", "perf.data", "perf.data")
    assert marked_counts("a") == {"RUNS": 21, "MISSED": 0}
    assert read_outputs(folder / "a") == read_outputs(folder / "b")


def test_flags_that_cannot_apply_to_counts_say_so():
    ptcov("--counts-only", "-o", "one")
    assert "one.counts: --pid does not apply" in ptcov("one.counts", "--pid", "1", status=2).stderr
    assert "one.counts: --label does not apply" in ptcov("one.counts", "--label", "x").stderr


def test_a_value_may_be_glued_to_a_short_option():
    os.rename("perf.data", "-j2")
    ptcov("-j1", "-oout", "--label", "-j3", "--", "-j2")
    assert "-j3" in ptcov("info", "out.counts").stdout


def test_a_label_is_bytes_in_any_locale():
    ptcov("--counts-only", "--label", "größe", env=dict(os.environ, LC_ALL="C"))
    assert "größe" in ptcov("info", "ptcov.counts").stdout


@pytest.mark.parametrize("flags", [
    "-j 0", "-j x", "-j -1", "--decoder slow", "--shard 0/2", "--shard 3/2", "--shard 1",
    "--max-loss nan", "--max-loss 101", "--max-loss=", "--split-by cpu", "--path-map old", "-o -",
    "--html h --counts-only", "--raw perf.data", "--elf app", "--raw t --elf app perf.data",
    "--raw t --code c", "--raw t --elf app@x", "--raw t --elf app --cpu 6", "--pid x", "-o"])
def test_wrong_usage(flags):
    result = ptcov(*flags.split(), status=2)
    assert result.stderr.startswith("ptcov-perf: ") and not result.stdout
    assert os.listdir() == ["perf.data"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_output_never_overwrites_an_input(suffix, recording):
    os.rename("perf.data", f"run{suffix}")
    assert "overwrite an input" in ptcov(f"run{suffix}", "-o", "./run", status=2).stderr
    with open(f"run{suffix}") as stream:
        ptcov("-", "-o", "run", stdin=stream, status=2)
    assert Path(f"run{suffix}").read_bytes() == recording.path.read_bytes()


def test_mapping_a_counts_file_leaves_it_alone():
    ptcov("--counts-only")
    before = os.stat("ptcov.counts").st_ino
    ptcov("ptcov.counts")
    assert os.stat("ptcov.counts").st_ino == before and marked_counts("ptcov")["RUNS"] == 7
    ptcov("ptcov.counts", "perf.data", status=2)


def test_failures_leave_earlier_outputs_whole(folder):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    ptcov()
    Path("empty").touch()
    before = read_outputs(folder / "ptcov"), sorted(os.listdir())
    for operand in ("absent.data", "empty", APP):
        assert f"{operand}: " in ptcov("perf.data", operand, status=1).stderr
    full = ptcov("perf.data", "perf.data", status=1, preexec_fn=limit_file_size)
    assert "cannot write" in full.stderr
    assert (read_outputs(folder / "ptcov"), sorted(os.listdir())) == before


def test_an_unwritable_prefix_is_refused_before_a_pipe_is_read():
    reader, writer = os.pipe()
    assert "cannot write" in ptcov("-", "-o", "absent/x", stdin=reader, status=1, timeout=60).stderr
    os.close(reader)
    os.close(writer)


def test_a_closed_pipe_is_an_error_and_no_signal():
    ptcov("--counts-only")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([PTCOV, "export", "--format", "insns", "ptcov.counts"], stdout=writer,
                            stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode == 1 and "Broken pipe" in result.stderr


def start_on_pipe(data, *operands, stderr=subprocess.PIPE):
    """Starts the main job, and returns once it has read all of data and waits for more."""
    child = subprocess.Popen([PTCOV, "-", *operands], stdin=subprocess.PIPE,
                             stdout=subprocess.DEVNULL, stderr=stderr)
    child.stdin.write(data)
    child.stdin.flush()
    while fcntl.ioctl(child.stdin, termios.FIONREAD, bytes(4)) != bytes(4):
        assert child.poll() is None
        time.sleep(0.01)
    return child


@pytest.fixture(scope="module")
def piped(recording):
    path = recording.path.with_name("pipe.data")
    with path.open("wb") as stream:
        subprocess.run([PTCOV, "record", "--emulate", "--engine", "qemu", "--tally", path,
                        "-o", "-", "--", path.with_name("app")], stdout=stream, check=True)
    return Recording(path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_pipe_with_valid_outputs(number, piped):
    with start_on_pipe(piped.path.read_bytes(), "perf.data") as child:
        child.send_signal(number)
        assert child.wait(60) == 0
        assert b"interrupted" in child.stderr.read()
    assert exported("ptcov.counts", "insns") == piped.tally("insns")
    assert marked_counts("ptcov")["RUNS"] == 7


def test_a_bus_error_is_explained(piped):
    with start_on_pipe(piped.path.read_bytes()[:16]) as child:
        child.send_signal(signal.SIGBUS)
        assert child.wait(60) == 1
        assert b"shrank" in child.stderr.read()
    assert os.listdir() == ["perf.data"]


def test_progress_shows_on_a_terminal_and_is_cleared(piped, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal, its_end = pty.openpty()
    with start_on_pipe(piped.path.read_bytes(), stderr=its_end):
        time.sleep(0.6)  # A short run shows none.
    shown = read_to_end(terminal, its_end)
    assert b"\rDecoding: " in shown and b"\r\x1b[K" in shown


@pytest.mark.parametrize("kind, open_pair", [("xterm", os.pipe), ("dumb", pty.openpty)])
def test_a_long_run_shows_no_progress_elsewhere(piped, monkeypatch, kind, open_pair):
    monkeypatch.setenv("TERM", kind)
    ours, its_end = open_pair()
    with start_on_pipe(piped.path.read_bytes(), stderr=its_end):
        time.sleep(0.6)
    shown = read_to_end(ours, its_end)
    assert b"Trace loss" in shown and b"Decoding: " not in shown and b"\x1b" not in shown


def test_stats_name_each_stage():
    lines = [line for line in ptcov("--stats").stderr.splitlines() if line.startswith("stats: ")]
    assert {"reading", "decoding", "memo hit rate", "fallback engine", "mapping to source",
            "writing"} <= {line.split(": ")[1] for line in lines}


def test_html():
    ptcov("--html", "report")
    assert "app.c" in Path("report/index.html").read_text()


@pytest.mark.parametrize("decoder", ["fast", "libipt"])
def test_raw_trace_of_an_elf_file_and_of_bare_code(decoder, folder):
    binary = build_loop(folder / "lo@p", "-static-pie")
    start, bias = symbol_address(binary, "_start"), 0x7f0000000000
    Path("trace").write_bytes(loop_trace(start + bias))
    ptcov("--raw", "trace", "--cpu", "6/94/3", "--elf", f"lo@p@{bias:#x}", "--decoder", decoder)
    assert exported("ptcov.counts", "insns") == {
        (str(binary), start + offset): (count,) for offset, count in LOOP_COUNTS.items()}
    assert marked_counts("ptcov", LOOP) == {"BODY": 3, "MISSED": 0}

    run("objcopy", "-O", "binary", "-j", ".text", binary, "code")
    ptcov("--raw", "trace", "--code", f"code@{start + bias}", "--counts-only", "--decoder", decoder)
    assert exported("ptcov.counts", "insns") == {
        ("code", start + bias + offset): (count,) for offset, count in LOOP_COUNTS.items()}
    assert "overlaps" in ptcov("--raw", "trace", "--elf", "lo@p", "--code", f"code@{start + 1}",
                               status=2).stderr


def test_raw_32_bit_code():
    Path("code").write_bytes(b"\x40\x49\x75\xfd\xff\xe0")  # inc; 1: dec; jnz 1b; jmp *%eax
    Path("trace").write_bytes(loop_trace(0x1000).replace(b"\x99\x01", b"\x99\x02"))
    ptcov("--raw", "trace", "--code32", "code@0x1000", "--counts-only")
    assert exported("ptcov.counts", "insns") == {
        ("code", 0x1000): (1,), ("code", 0x1001): (3,), ("code", 0x1002): (3,),
        ("code", 0x1004): (1,)}


def test_too_much_loss_exits_with_4_and_keeps_the_outputs(folder):
    start = symbol_address(build_loop(folder / "loop", "-static"), "_start")
    trace = loop_trace(start)
    Path("trace").write_bytes(b"\x06" * len(trace) + trace)
    flags = ("--raw", "trace", "--elf", "loop", "--max-loss")
    assert "50% of the trace was lost" in ptcov(*flags, "49.9", status=4).stderr
    assert marked_counts("ptcov", LOOP)["BODY"] == 3
    ptcov(*flags, "50%")
