"""doctor, its self-test, and how it and record explain what stands in the way."""
import os
import re
import resource
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, PTCOV, compile_program, ptcov, run
from host_support import (NO_ACCESS, PARANOID, cpuinfo, failing_perf, limited_perf, llvm_cov,
                          make_host, perf, real_perf, run_on_host)

NOBODY = 65534
CAP_IPC_LOCK, CAP_PERFMON = 14, 38


def findings(report, verdict):
    return re.findall(rf"^{verdict} +(.+?)  ", report, re.MULTILINE)


@pytest.mark.parametrize("changes, subject, message", [
    (cpuinfo("AuthenticAMD", ""), "Intel PT", "not Intel's.*--emulate"),
    (cpuinfo("GenuineIntel", "hypervisor"), "Intel PT", "virtual machine.*bare metal"),
    (cpuinfo("GenuineIntel", ""), "Intel PT", "no Intel PT.*Broadwell"),
    (cpuinfo("GenuineIntel", "intel_pt"), "Intel PT", "kernel offers no"),
    ({**failing_perf(NO_ACCESS), PARANOID: "4\n"}, "permission",
     "is 4.*sysctl kernel.perf_event_paranoid=2'$"),
    (failing_perf(NO_ACCESS), "permission", "SELinux"),
    (failing_perf("Something new.\n\n Usage: perf"), "permission", "6.1.0.*Something new.$"),
    (limited_perf(4), "lock limit", "no trace buffer.*ulimit -l"),
    ({"bin/perf": None}, "perf", "linux-perf"),
    ({"bin/perf": "#!/bin/sh\necho 'WARNING: perf not found for kernel' >&2; exit 2"}, "perf",
     "linux-tools"),
])
def test_record_and_doctor_name_the_obstacle(tmp_path, changes, subject, message):
    refusal = run_on_host(tmp_path, changes, "record", "/bin/true", status=1).stderr
    report = run_on_host(tmp_path, changes, "doctor", status=1).stdout
    assert findings(report, "problem") == [subject]
    assert re.search(message, refusal) and re.search(message, report, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("changes, warnings", [
    # Ubuntu's level 3 lets a user record, and any level lets a perf with capabilities.
    ({PARANOID: "3\n"}, []),
    (limited_perf(1024), ["lock limit"]),
    ({"bin/llvm-cov-19": None}, ["llvm-cov"]),
    ({"bin/llvm-cov": llvm_cov("11.0.1")}, ["llvm-cov"]),
])
def test_doctor_passes_a_machine_on_which_perf_records(tmp_path, changes, warnings):
    report = run_on_host(tmp_path, changes, "doctor").stdout
    assert findings(report, "warning") == warnings
    assert "version 6.1.0" in report and "Ready" in report


def test_a_container_that_denies_the_system_call(tmp_path):
    deny = compile_program(tmp_path / "deny", "emulator/deny_perf.c")
    report = run_on_host(tmp_path, real_perf(), "doctor", through=[deny], status=1).stdout
    assert re.search("seccomp.*\n.*--cap-add PERFMON", report)


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to be another user and for setcap")
@pytest.mark.parametrize("capable", [False, True])
def test_the_real_perf_says_how_large_the_buffers_may_be(capable):
    # Not under pytest's folder, which other users cannot enter.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        own_perf = shutil.copy(shutil.which("perf"), folder)
        environment = make_host(folder, real_perf(own_perf))
        if capable:
            # Version 2 of the attribute, with both capabilities permitted and effective.
            words = [0x02000001, 1 << CAP_IPC_LOCK, 0, 1 << CAP_PERFMON - 32, 0]
            os.setxattr(own_perf, "security.capability",
                        b"".join(word.to_bytes(4, "little") for word in words))
        if int(Path("/", PARANOID).read_text()) not in range(3):
            pytest.skip("a plain user has no perf here, or no limit")
        report = run(shutil.copy(PTCOV, folder), "doctor", env=environment, user=NOBODY,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))).stdout
    # Without a limit of the user's own, perf_event_mlock_kb allows 516 KiB for each CPU.
    assert ("allows 64.0" if capable else "allows 512.0") in report


def emulating_perf(*command):
    """Has the emulator make the recording, with these words in front of the program."""
    return perf(f"""while [ "$1" != -o ]; do shift; done
[ "$2" = /dev/null ] || PATH='{os.environ["PATH"]}' exec {PTCOV} record --emulate -o "$2" -- \\
    {" ".join(command)} "$4\"""")


def test_the_self_test_passes_on_the_emulator(tmp_path):
    report = ptcov("doctor", "--self-test", "--emulate",
                   env=dict(os.environ, TMPDIR=str(tmp_path))).stdout
    assert {"threads", "library", "signal", "fork", "decoders"} <= set(findings(report, "ok"))
    assert os.uname().release in report and "passed on the emulator" in report
    assert not list(tmp_path.iterdir())


def test_the_self_test_uses_perf_where_there_is_intel_pt(tmp_path):
    report = run_on_host(tmp_path, emulating_perf(), "doctor", "--self-test").stdout
    assert "perf record -e intel_pt//u" in report and "passed on this machine" in report


@pytest.mark.parametrize("changes, arguments, problem", [
    ({}, ["--emulate", "--set", "overflow-every=3000"], "trace"),
    # The trace is whole, but holds the program twice.
    (emulating_perf("sh -c '$0 >/dev/null; $0'"), [], "threads"),
    (failing_perf(NO_ACCESS), [], "recording"),
])
def test_a_planted_fault_fails_the_self_test(tmp_path, changes, arguments, problem):
    environment = make_host(tmp_path, changes)
    environment.update(PATH=f"{environment['PATH']}:{os.environ['PATH']}", TMPDIR=str(tmp_path))
    report = ptcov("doctor", "--self-test", *arguments, env=environment, status=1).stdout
    assert findings(report, "problem")[0] == problem
    if problem != "recording":
        kept = re.search(r"bundle -o \S+ (\S+)", report)[1]
        assert f"{BUILD.resolve()}/ptcov-self-test.so" in ptcov("info", kept).stdout
