"""libptcov-dlfilter.so inside the real perf script, against the recorder's tally and our own."""
import json
import os
import re
import shutil
import signal
import struct
import subprocess

import pytest
from harness import BUILD, HAS_DLFILTER, compile_program, exported, ptcov, record, run
from library_support import (APP, LOOP, LOOP_COUNTS, build_loop, defined_symbols, loop_trace,
                             marked_counts, plugin_environment, read_outputs)

PLUGIN = BUILD / "libptcov-dlfilter.so"
pytestmark = pytest.mark.skipif(not HAS_DLFILTER, reason="perf_dlfilter.h is not installed")


def perf_script(recording, *dlargs, flags=("--itrace=be",), **options):
    env = dict(os.environ, **plugin_environment())
    words = [word for dlarg in dlargs for word in ("--dlarg", dlarg)]
    return run("perf", "script", "-i", recording, *flags, "--dlfilter", PLUGIN, *words, env=env,
               **options)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("plugin") / "app", APP)


@pytest.fixture(scope="module")
def recording(app):
    return record(app.with_name("perf.data"), app)


def test_writes_our_files_and_prints_no_samples(recording, tmp_path):
    result = perf_script(recording.path, tmp_path / "plugin")
    assert result.stdout == ""
    assert "Lost" not in result.stderr and "llvm-cov show" in result.stderr
    assert marked_counts(tmp_path / "plugin") == {"RUNS": 7, "MISSED": 0}
    ptcov(recording.path, "-o", tmp_path / "ours")
    assert read_outputs(tmp_path / "plugin") == read_outputs(tmp_path / "ours")
    for table in ("insns", "branches"):
        assert exported(tmp_path / "plugin.counts", table) == recording.tally(table)


@pytest.mark.parametrize("engine", ["qemu", "ptrace"])
def test_threads_signals_fork_and_exec(engine, tmp_path):
    family = compile_program(tmp_path / "family", "library/family.c", "-static", "-pthread")
    child = compile_program(tmp_path / "child", APP, "-static-pie")
    traced = record(tmp_path / "perf.data", family, child, engine=engine)
    perf_script(traced.path, tmp_path / "plugin", "counts-only")
    assert not (tmp_path / "plugin.profdata").exists()
    for table in ("insns", "branches"):
        assert exported(tmp_path / "plugin.counts", table) == traced.tally(table)


def test_code_outside_a_filter_is_not_shown_as_missed(app, tmp_path):
    traced = record(tmp_path / "perf.data", app, flags=["--filter", f"filter often @ {app}"])
    assert "An address filter" in perf_script(traced.path, "counts-only", cwd=tmp_path).stderr
    lcov = ptcov("export", "-f", "lcov", cwd=tmp_path).stdout
    assert re.findall("^FNDA:(.*)", lcov, re.M) == ["7,often"]


def test_overflows_are_named_and_sized_as_ours_are(app, tmp_path):
    traced = record(tmp_path / "perf.data", app, flags=["--set", "overflow-every=3000"])
    perf_script(traced.path, tmp_path / "plugin", "counts-only")
    theirs, ours = (json.loads(ptcov("export", "-f", "json", operand).stdout)["trace"]
                    for operand in (tmp_path / "plugin.counts", traced.path))
    assert theirs == ours and ours["loss"]["overflow"]["events"]


def test_perfs_own_selection_is_told(recording, tmp_path):
    flags = ["--itrace=be", "--time", "0.1,"]
    assert "Only the part" in perf_script(recording.path, flags=flags, cwd=tmp_path).stderr


def test_uses_the_symfs_of_perf(tmp_path):
    binary = compile_program(tmp_path / "app", APP, "-static", "-Wl,--build-id=none")
    traced = record(tmp_path / "perf.data", binary)
    moved = tmp_path / "root" / binary.relative_to("/")
    moved.parent.mkdir(parents=True)
    shutil.move(binary, moved)
    perf_script(traced.path, flags=["--itrace=be", f"--symfs={tmp_path}/root"], cwd=tmp_path)
    assert marked_counts(tmp_path / "ptcov") == {"RUNS": 7, "MISSED": 0}


@pytest.mark.parametrize("itrace", ["--itrace=cr", "--itrace=i100i"])
def test_refuses_samples_that_are_not_every_branch(recording, itrace, tmp_path):
    result = perf_script(recording.path, tmp_path / "plugin", flags=[itrace], status=1)
    assert "--itrace=be" in result.stderr
    assert not list(tmp_path.iterdir())


def test_refuses_bad_arguments_before_decoding(recording, tmp_path):
    result = perf_script(recording.path, tmp_path / "plugin", "shard=1/2", status=None)
    assert result.returncode and "--dlarg shard=1/2" in result.stderr
    result = perf_script(recording.path, tmp_path / "absent/plugin", status=None)
    assert result.returncode and "cannot write" in result.stderr
    assert not list(tmp_path.iterdir())


def test_exports_only_what_perf_looks_up():
    assert defined_symbols("--dynamic", PLUGIN) == {
        "start", "stop", "filter_event_early", "filter_description", "perf_dlfilter_fns"}


def kernel_recording(text_address, trace):
    """A small perf.data of intel_pt//k, for one thread that has a program mapped."""
    def event(kind, body, misc=0):
        body += struct.pack("<IIQ", tid, tid, event_id) if kind < 64 else b""
        return struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    pmu, tid, event_id = 8, 100, 1
    trace += bytes(-len(trace) % 8)
    data = (event(70, struct.pack("<II10Q", 1, 0, pmu, 0, 0, 0, 0, 1 << 10, 1 << 11, 0, 0, 0))
            + event(1, struct.pack("<iI3Q24s", -1, 0, text_address, 4096, text_address,
                                   b"[kernel.kallsyms]_text"), misc=1)
            + event(3, struct.pack("<II8s", tid, tid, b"task"))
            + event(1, struct.pack("<iI3Q8s", tid, tid, 0x400000, 4096, 0, b"/bin/sh"), misc=2)
            + event(71, struct.pack("<3QIIiI", len(trace), 0, 0, 0, tid, -1, 0)) + trace
            + event(4, struct.pack("<4IQ", tid, tid, tid, tid, 0)))
    ip_tid_and_id, sample_id_all, exclude_user = 0x10003, 1 << 18, 1 << 4
    attr = struct.pack("<II5Q", pmu, 112, 0x2001, 1, ip_tid_and_id, 0,
                       sample_id_all | exclude_user)
    attr = attr.ljust(112, b"\0") + struct.pack("<QQ", 104, 8)
    header = struct.pack("<8s8Q32x", b"PERFILE2", 104, 128, 112, 128, 240, len(data), 0, 0)
    return header + struct.pack("<Q", event_id) + attr + data


def test_kernel_code_at_a_random_offset(tmp_path):
    linked, loaded = 0xffffffff81000000, 0xffffffff9a400000
    vmlinux = build_loop(tmp_path / "vmlinux", "-static", f"-Wl,-Ttext={linked:#x}")
    (tmp_path / "perf.data").write_bytes(kernel_recording(loaded, loop_trace(loaded)))
    perf_script(tmp_path / "perf.data", tmp_path / "kernel", flags=["--itrace=be", "-k", vmlinux])
    assert exported(tmp_path / "kernel.counts", "insns") == {
        (str(vmlinux), linked + offset): (count,) for offset, count in LOOP_COUNTS.items()}
    assert marked_counts(tmp_path / "kernel", LOOP) == {"BODY": 3, "MISSED": 0}
    assert "Images: 1\n" in ptcov("info", tmp_path / "kernel.counts").stdout


def test_a_gap_is_reported_and_not_bridged(tmp_path):
    address = 0xffffffff81000000
    vmlinux = build_loop(tmp_path / "vmlinux", "-static", f"-Wl,-Ttext={address:#x}")
    damaged = loop_trace(address)[:-5] + b"\x02\xff"
    (tmp_path / "perf.data").write_bytes(kernel_recording(address, damaged + loop_trace(address)))
    result = perf_script(tmp_path / "perf.data", tmp_path / "gap", "counts-only",
                         flags=["--itrace=be", "-k", vmlinux])
    assert "Lost" in result.stderr
    assert exported(tmp_path / "gap.counts", "insns")[str(vmlinux), address + 5] == (1 + 3,)


@pytest.mark.parametrize("interrupts", [False, True])
def test_what_the_plugin_cannot_see_leaves_a_mark(app, tmp_path, interrupts):
    """perf reads a pipe, which stays open until perf has decoded some of it."""
    stream = subprocess.run([BUILD / "ptcov-perf", "record", "--emulate", "-m,4K", "-o", "-", app],
                            capture_output=True, check=True).stdout
    command = ["perf", "script", "-i", "-", "--itrace=be", "--dlfilter", PLUGIN,
               "--dlarg", tmp_path / "out", "--dlarg", "counts-only"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                          env=dict(os.environ, **plugin_environment()),
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as perf:
        # Once more than a pipe holds has been written, perf has gone through what came before.
        perf.stdin.write(stream + struct.pack("<IHH", 68, 0, 8) * 40000)
        perf.stdin.flush()
        if interrupts:
            perf.send_signal(signal.SIGINT)
        assert b"could not be read a second time" in perf.communicate()[1]
    described = ptcov("info", tmp_path / "out.counts").stdout
    assert ("interrupted" in described) == interrupts
    assert re.search("could not tell|was not watched", described)
