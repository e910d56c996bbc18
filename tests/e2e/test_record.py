"""record without --emulate, on a made-up machine, and what record says of a run's unseen parts."""
import functools
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PTCOV, compile_program, ptcov, run
from host_support import (NO_ACCESS, PMU, failing_perf, limited_perf, make_host, perf, run_on_host)

NOBODY = 65534
as_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root")


@pytest.fixture
def on_host(tmp_path):
    return functools.partial(run_on_host, tmp_path)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -9 $$", 137)])
def test_runs_the_command_that_it_shows(on_host, tmp_path, script, status):
    result = on_host({}, "record", "-o", "a b", "--", "/bin/sh", "-c", script, status=status)
    arguments = (tmp_path / "bin/perf.arguments").read_text().splitlines()
    assert arguments == ["record", "-e", "intel_pt//u", "--mmap-pages=4096K,65536K", "-o", "a b",
                         "--", "/bin/sh", "-c", script]
    shown, *warnings = result.stderr.splitlines()
    assert shlex.split(shown) == ["perf", *arguments]
    assert ["ended by a signal (Killed)" in line for line in warnings] == [True] * (status == 137)


def test_the_signal_for_a_snapshot_reaches_perf(on_host):
    script = ("case $* in */dev/null*) exit; esac; trap 'exit 7' USR2\n"
              "for turn in $(/usr/bin/seq 100); do kill -USR2 $PPID; /bin/sleep 0.02; done")
    on_host(perf(script), "record", "-S", "/bin/true", status=7)


# The machine has eight CPUs, and buffers take at most a quarter of its memory.
@pytest.mark.parametrize("changes, arguments, sizes, advice", [
    (limited_perf(1024), "", "128K,1024K", "'ulimit -l' to 557088"),
    (limited_perf(8), "", "8K,8K", "'ulimit -l'"),
    (limited_perf(4096), "", "256K,4096K", None),
    (limited_perf(65535), "", "2048K,32768K", None),
    ({"proc/meminfo": "MemAvailable: 80000 kB\n"}, "", "128K,2048K", "free some memory"),
    ({"proc/meminfo": "MemAvailable: 80000 kB\n"}, "--per-thread", "1024K,16384K", None),
    ({"proc/12/status": "Threads:\t300\n", "proc/34/status": "Threads:\t200\n"},
     "--per-thread -p 12,34", "256K,4096K", None),
])
def test_buffers_are_the_largest_that_perf_gets(on_host, tmp_path, changes, arguments, sizes,
                                                advice):
    result = on_host(changes, "record", "--dry-run", *arguments.split(), "/bin/touch", "ran")
    assert f"--mmap-pages={sizes}" in shlex.split(result.stdout)
    assert advice in result.stderr if advice else result.stderr == ""
    assert not (tmp_path / "ran").exists() and not (tmp_path / "perf.data").exists()


@pytest.mark.parametrize("arguments, added", [
    ("", False), ("-o -", True), ("--switch-output 1G", True), ("-z --no-buildid-mmap", False),
])
def test_build_ids_are_recorded_in_every_mode(on_host, arguments, added):
    result = on_host({}, "record", "--dry-run", *arguments.split(), "/bin/true")
    assert ("--buildid-mmap" in shlex.split(result.stdout)) == added


def test_options_reach_perf(on_host):
    result = on_host({}, "record", "--dry-run", "-e", "cycles", "-e", "intel_pt/cyc/u", "-m,8M",
                     "--program-only", "-z", "--", "/bin/true", "-m,1")
    assert shlex.split(result.stdout) == [
        "perf", "record", "-e", "intel_pt/cyc/u", "--filter=filter * @ /bin/true",
        "--mmap-pages=,8M", "--compression-level", "--buildid-mmap", "-e", "cycles",
        "-o", "perf.data", "--", "/bin/true", "-m,1"]


@pytest.mark.parametrize("arguments, expected", [
    # The forms of perf-intel-pt(1).
    ("--aux-sample", "-e {intel_pt//u,cycles:u} --aux-sample"),
    ("--aux-sample -e branch-misses:u -e intel_pt/cyc/u",
     "-e {intel_pt/cyc/u,branch-misses:u} --aux-sample"),
    ("--aux-sample -e {intel_pt//u,task-clock}", "-e {intel_pt//u,task-clock} --aux-sample"),
    ("--aux-sample -e {intel_pt//,cycles}:u", "-e {intel_pt//,cycles}:u --aux-sample"),
])
def test_sampled_events_are_grouped_with_the_trace(on_host, arguments, expected):
    result = on_host({}, "record", "--dry-run", "-m,8M", *arguments.split(), "/bin/true")
    assert [word for word in shlex.split(result.stdout)[2:-4]
            if word != "--mmap-pages=,8M"] == expected.split()


@pytest.mark.parametrize("cpus", [[], ["-C", "0"]])
def test_the_real_perf_accepts_a_cgroup(on_host, cpus):
    """perf's own --dry-run checks the options, and opens no event."""
    shown = on_host({}, "record", "--dry-run", "-G", "/", *cpus, "/bin/true").stdout
    options = shlex.split(shown.replace("intel_pt//u", "cpu-clock"))[2:]
    result = run("perf", "record", "--dry-run", *options, status=None)
    # Without one, perf 6.12 prints only its usage.
    if ("cgroup" not in Path("/proc/mounts").read_text() or
            re.search("no access to cgroup|cgroupfs", result.stderr)):
        pytest.skip("no cgroup file system")
    assert result.returncode == 0, result.stderr


def test_a_link_to_a_path_that_no_filter_can_name(on_host, tmp_path):
    (tmp_path / "app").symlink_to(shutil.copy("/bin/true", tmp_path / "my app"))
    assert "my app: perf's filters" in on_host({}, "record", "--program-only", "./app",
                                               status=2).stderr


def test_attaching_needs_no_command_and_per_thread_gets_times(on_host):
    result = on_host({}, "record", "--dry-run", "-p", "12,34", "--per-thread", "-m,8M")
    assert shlex.split(result.stdout) == [
        "perf", "record", "-e", "intel_pt//u", "--pid=12,34", "--mmap-pages=,8M", "--per-thread",
        "--timestamp", "-o", "perf.data"]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_filter_for_a_running_process_touches_only_its_code(on_host, tmp_path, linker, by_name):
    program = compile_program(tmp_path / "app", "emulator/antics.c", "-static", "-pthread",
                              f"-fuse-ld={linker}")
    option = ["--filter", f"filter * @ {program}"] if by_name else ["--program-only"]
    with subprocess.Popen([program, "wait"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with open(f"/proc/{process.pid}/maps") as maps:
            rows = [line.split() for line in maps if str(program) in line]
        result = on_host({}, "record", "--dry-run", "-p", process.pid, *option, status=None)
        process.kill()
    start, size = (int(number, 16) for number in
                   re.search(f"filter (0x\\w+)/(0x\\w+) @ {program}", result.stdout).groups())
    # The kernel takes the first mapping whose part of the file overlaps or touches the filter.
    for addresses, rights, offset, *_ in rows:
        low, high = (int(address, 16) for address in addresses.split("-"))
        if int(offset, 16) <= start + size and start <= int(offset, 16) + high - low:
            break
    assert "x" in rights and size > high - low - 2 * 4096


@as_root
@pytest.mark.parametrize("release, warns", [
    ("6.1.0-30-amd64", True), ("6.12.90", True), ("6.12.122+deb13", False), ("6.18.0", False),
])
def test_a_filter_on_overlayfs(tmp_path, release, warns):
    environment = make_host(tmp_path, {"proc/sys/kernel/osrelease": release})
    script = ("/bin/mount -t overlay -o lowerdir=/usr/bin:sys none proc/sys/fs || exit 99; "
              'exec "$0" record --dry-run --program-only proc/sys/fs/true')
    (tmp_path / "proc/sys/fs").mkdir()
    result = run(shutil.which("unshare"), "--mount", "/bin/sh", "-c", script, PTCOV, cwd=tmp_path,
                 env=environment, status=None)
    if result.returncode == 99 or "unshare:" in result.stderr:
        pytest.skip("cannot mount")
    assert "--filter=" in result.stdout and ("overlayfs" in result.stderr) == warns


@as_root
def test_a_set_user_id_program_is_not_traced_and_that_is_said(tmp_path):
    def summary(script):
        ptcov("record", "--emulate", "--", "sh", "-c", script, cwd=tmp_path)
        return ptcov("--counts-only", cwd=tmp_path).stderr

    program = tmp_path / "whoami"
    shutil.copy(shutil.which("whoami"), program)
    os.chown(program, NOBODY, -1)
    program.chmod(0o4755)
    if run(program).stdout == "root\n":
        pytest.skip("set-user-ID has no effect here")
    assert "another user" in ptcov("record", "--emulate", program, status=1).stderr
    assert "such as sudo" in summary("/bin/true; ./whoami; /bin/true")
    assert "such as sudo" not in summary("/bin/true; ./missing; /bin/true")


@pytest.mark.parametrize("changes, arguments, status, message", [
    (failing_perf(NO_ACCESS), ["-a"], 1, "paranoid=0"),
    (failing_perf(NO_ACCESS), ["-e", "intel_pt//"], 1, "paranoid=1"),
    (failing_perf(NO_ACCESS), ["-e", "intel_pt//,cycles:u"], 1, "paranoid=1"),
    # The kernel has filters on files only for events on tasks.
    ({}, ["-a", "--program-only"], 2, "do not go together"),
    ({}, ["-C0", "--filter", "filter * @ /bin/true"], 2, "do not go together"),
    ({}, ["-a", "-p", "1"], 2, "do not go together"),
    ({}, ["-a", "--per-thread"], 2, "do not go together"),
    ({}, ["-S", "--aux-sample"], 2, "do not go together"),
    ({}, ["--aux-sample", "--program-only"], 2, "aux-sample-size"),
    ({PMU + "nr_addr_filters": "0\n"}, ["--program-only"], 1, "no address filters"),
    ({}, ["--program-only", "perf"], 2, "not a binary"),
    ({}, ["-p", "0", "--program-only"], 2, "no one program"),
    ({}, ["-p", "1", "--emulate"], 2, "attach-after"),
    (limited_perf(8), ["-m,16K"], 1, "as large as -m"),
    ({}, ["--tally", "counts"], 2, "need --emulate"),
])
def test_record_refuses(on_host, changes, arguments, status, message):
    assert message in on_host(changes, "record", *arguments, "/bin/true", status=status).stderr
