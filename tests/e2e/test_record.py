"""record without --emulate, and doctor, on a made-up machine with a made-up perf."""
import re
import shlex
import shutil

import pytest

from harness import ptcov, run

PMU = "sys/bus/event_source/devices/intel_pt/"
PARANOID = "proc/sys/kernel/perf_event_paranoid"
PERF = """#!/bin/sh
[ "$1" = --version ] && { echo "perf version 6.1.0"; exit; }
printf '%s\\n' "$@" >"$0.arguments"
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
"""


def cpuinfo(vendor, flags):
    return {"proc/cpuinfo": f"vendor_id\t: {vendor}\nflags\t\t: fpu {flags} sse\n",
            PMU + "type": None}


def lock_limit(limit):
    return {"proc/self/limits": f"Max locked memory         {limit}    {limit}    bytes\n"}


def capabilities(*numbers):
    return {"proc/self/status": f"CapEff:\t{sum(1 << number for number in numbers):016x}\n"}


def llvm_cov(version):
    return f"#!/bin/sh\necho 'Debian LLVM version {version}'\n"


# A plain user at an eight-CPU machine with Intel PT and Debian's lock limit.
PLAIN = {
    **cpuinfo("GenuineIntel", "intel_pt"),
    **lock_limit(8 << 20),
    **capabilities(),
    PMU + "type": "8\n",
    PMU + "nr_addr_filters": "2\n",
    PARANOID: "2\n",
    "proc/sys/kernel/perf_event_mlock_kb": "516\n",
    "proc/meminfo": "MemAvailable:   16000000 kB\n",
    "sys/devices/system/cpu/online": "0-3,8-11\n",
    "bin/perf": PERF,
    "bin/llvm-cov-19": llvm_cov("19.1.7"),
}
ROOT = capabilities(14, 21)


@pytest.fixture
def on_host(tmp_path):
    def run_there(changes, *arguments, **options):
        for name, content in {**PLAIN, **changes}.items():
            if content is not None:
                path = tmp_path / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content)
                path.chmod(0o755)
        environment = {"PTCOV_HOST_ROOT": str(tmp_path), "PATH": str(tmp_path / "bin")}
        return ptcov(*arguments, env=environment, cwd=tmp_path, **options)

    return run_there


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -9 $$", 137)])
def test_runs_the_command_that_it_shows(on_host, tmp_path, script, status):
    result = on_host(ROOT, "record", "-o", "a b", "--", "/bin/sh", "-c", script, status=status)
    arguments = (tmp_path / "bin/perf.arguments").read_text().splitlines()
    assert arguments == ["record", "-e", "intel_pt//u", "--mmap-pages=4096K,65536K", "-o", "a b",
                         "--", "/bin/sh", "-c", script]
    assert shlex.split(result.stderr) == ["perf", *arguments]


def test_the_signal_for_a_snapshot_reaches_perf(on_host):
    perf = ("#!/bin/sh\ntrap 'exit 7' USR2\n"
            "for turn in 1 2 3 4 5; do kill -USR2 $PPID; /bin/sleep 0.2; done\n")
    on_host({"bin/perf": perf}, "record", "-S", "/bin/true", status=7)


# The kernel allows 516 KiB a CPU, the control page included, and the lock limit on top.
@pytest.mark.parametrize("changes, sizes, advice", [
    ({}, "128K,1024K", "'ulimit -l' to 552960"),
    (lock_limit(0), "128K,256K", "'ulimit -l'"),
    (lock_limit(64 << 20), "512K,8192K", None),
    (lock_limit((64 << 20) - 1), "256K,4096K", None),
    (lock_limit(552960 << 10), "4096K,65536K", None),
    (lock_limit("unlimited"), "4096K,65536K", None),
    ({PARANOID: "-1\n"}, "4096K,65536K", None),
    ({**ROOT, "proc/self/uid_map": "  0  1000  1\n"}, "128K,1024K", "'ulimit -l'"),
    ({**ROOT, "proc/meminfo": "MemAvailable: 80000 kB\n"}, "128K,2048K", "free some memory"),
])
def test_buffers_fit_the_limits(on_host, tmp_path, changes, sizes, advice):
    result = on_host(changes, "record", "--dry-run", "--", "/bin/true")
    assert f"--mmap-pages={sizes}" in shlex.split(result.stdout)
    assert advice in result.stderr if advice else result.stderr == ""
    assert not (tmp_path / "bin/perf.arguments").exists()


# The allowance goes by the CPUs, however many buffers there are: here 8 * 516 KiB + 8 MiB.
@pytest.mark.parametrize("changes, arguments, sizes", [
    ({}, "--per-thread", "512K,8192K"),
    ({"proc/12/status": "Threads:\t30\n", "proc/34/status": "Threads:\t2\n"},
     "--per-thread -p 12,34", "128K,128K"),
    ({"proc/12/status": "Threads:\t30\n"}, "-p 12", "128K,1024K"),
    # On Broadwell, a buffer that is overwritten must be one block of at most 1,024 pages.
    ({**ROOT, PMU + "caps/topa_multiple_entries": "0\n"}, "-S", "256K,4096K"),
    ({**ROOT, PMU + "caps/topa_multiple_entries": "0\n"}, "", "4096K,65536K"),
    ({**ROOT, PMU + "caps/topa_multiple_entries": "1\n"}, "-S", "4096K,65536K"),
])
def test_buffers_fit_the_mode(on_host, changes, arguments, sizes):
    result = on_host(changes, "record", "--dry-run", *arguments.split(), "/bin/true")
    assert f"--mmap-pages={sizes}" in shlex.split(result.stdout)


def test_options_reach_perf(on_host):
    result = on_host({}, "record", "--dry-run", "-e", "cycles", "-e", "intel_pt/cyc/u", "-m,8M",
                     "--program-only", "-z", "--", "/bin/true", "-m,1")
    assert shlex.split(result.stdout) == [
        "perf", "record", "-e", "intel_pt/cyc/u", "--filter=filter * @ /bin/true",
        "--mmap-pages=,8M", "--compression-level", "-e", "cycles", "-o", "perf.data", "--",
        "/bin/true", "-m,1"]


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
    shown = on_host(ROOT, "record", "--dry-run", "-G", "/", *cpus, "/bin/true").stdout
    options = shlex.split(shown.replace("intel_pt//u", "cpu-clock"))[2:]
    result = run("perf", "record", "--dry-run", *options, status=None)
    if re.search("no access to cgroup|cgroupfs", result.stderr):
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


@pytest.mark.parametrize("changes, subject, message", [
    (cpuinfo("AuthenticAMD", ""), "Intel PT", "not Intel's.*--emulate"),
    (cpuinfo("GenuineIntel", "hypervisor"), "Intel PT", "virtual machine.*bare metal"),
    (cpuinfo("GenuineIntel", ""), "Intel PT", "no Intel PT.*Broadwell"),
    (cpuinfo("GenuineIntel", "intel_pt"), "Intel PT", "kernel offers no"),
    ({PARANOID: "3\n"}, "permission", "sysctl kernel.perf_event_paranoid=2"),
    ({**lock_limit(0), "proc/sys/kernel/perf_event_mlock_kb": "16\n"}, "lock limit",
     "no trace buffer.*ulimit -l"),
    ({"bin/perf": None}, "perf", "linux-perf"),
])
def test_record_and_doctor_name_the_obstacle(on_host, changes, subject, message):
    assert re.search(message, on_host(changes, "record", "/bin/true", status=1).stderr)
    report = on_host(changes, "doctor", status=1).stdout
    assert re.findall(r"^problem +(.+?)  ", report, re.M) == [subject]
    assert re.search(message, report, re.S)


@pytest.mark.parametrize("changes, arguments, status, message", [
    ({}, ["-a"], 1, "paranoid=0"),
    ({}, ["-e", "intel_pt//"], 1, "paranoid=1"),
    ({}, ["-e", "intel_pt//,cycles:u"], 1, "paranoid=1"),
    # The kernel has filters on files only for events on tasks.
    (ROOT, ["-a", "--program-only"], 2, "do not go together"),
    (ROOT, ["-C0", "--filter", "filter * @ /bin/true"], 2, "do not go together"),
    (ROOT, ["-a", "-p", "1"], 2, "do not go together"),
    (ROOT, ["-a", "--per-thread"], 2, "do not go together"),
    ({}, ["-S", "--aux-sample"], 2, "do not go together"),
    ({}, ["--aux-sample", "--program-only"], 2, "aux-sample-size"),
    ({PMU + "nr_addr_filters": "0\n"}, ["--program-only"], 1, "no address filters"),
    ({}, ["--program-only", "perf"], 2, "not a binary"),
    ({}, ["-p", "1", "--program-only"], 2, "do not go together"),
    ({}, ["-p", "1", "--emulate"], 2, "attach-after"),
    ({}, ["--tally", "counts"], 2, "need --emulate"),
])
def test_record_refuses(on_host, changes, arguments, status, message):
    assert message in on_host(changes, "record", *arguments, "/bin/true", status=status).stderr


@pytest.mark.parametrize("changes, warnings", [
    ({**ROOT, PARANOID: "3\n"}, []),
    ({}, ["lock limit"]),
    ({**ROOT, "bin/llvm-cov-19": None}, ["llvm-cov"]),
    ({**ROOT, "bin/llvm-cov": llvm_cov("11.0.1")}, ["llvm-cov"]),
])
def test_doctor_passes_a_machine_that_can_record(on_host, changes, warnings):
    report = on_host(changes, "doctor").stdout
    assert re.findall(r"^warning +(.+?)  ", report, re.M) == warnings
    assert "version 6.1.0" in report and "Ready" in report
