"""A made-up machine with Intel PT, for record and doctor: its /proc, its /sys and its perf."""
import shutil

import pytest

from harness import PTCOV, run

PMU = "sys/bus/event_source/devices/intel_pt/"
PARANOID = "proc/sys/kernel/perf_event_paranoid"

# What perf 6.1 prints, shortened.
NO_PAGES = ("Permission error mapping pages.\n"
            "Consider increasing /proc/sys/kernel/perf_event_mlock_kb,")
NO_ACCESS = ("Error:\nAccess to performance monitoring and observability operations is limited.\n"
             "Consider adjusting /proc/sys/kernel/perf_event_paranoid setting to open")


def perf(script):
    """A perf that notes its arguments and then runs this shell script."""
    return {"bin/perf": f"""#!/bin/sh
[ "$1" = --version ] && {{ echo "perf version 6.1.0"; exit; }}
printf '%s\\n' "$@" >"$0.arguments"
{script}
"""}


def failing_perf(message):
    return perf(f"echo '{message}' >&2; exit 255")


def limited_perf(kibibytes):
    """Runs the command, unless the trace buffer is larger than this."""
    return perf(f"""while [ "$1" != -- ]; do
    case $1 in --mmap-pages=*K) size=${{1#*,}}; esac
    shift
done
[ -z "$size" ] || [ "${{size%K}}" -le {kibibytes} ] || {{ echo '{NO_PAGES}' >&2; exit 255; }}
shift
exec "$@\"""")


def real_perf(program=None):
    """The real perf with an event that every machine has. Its one buffer gets the trace's size."""
    if run("perf", "record", "-N", "--no-bpf-event", "-e", "dummy:u", "-o", "/dev/null", "true",
           status=None).returncode:
        pytest.skip("perf cannot record here")
    return perf(f"""for word; do
    shift
    case $word in
    intel_pt/*) word=dummy:u ;;
    --mmap-pages=*) word=--mmap-pages=${{word#*,}} ;;
    esac
    set -- "$@" "$word"
done
exec {program or shutil.which("perf")} "$@\"""")


def cpuinfo(vendor, flags):
    return {"proc/cpuinfo": f"vendor_id\t: {vendor}\nflags\t\t: fpu {flags} sse\n",
            PMU + "type": None}


def llvm_cov(version):
    return f"#!/bin/sh\necho 'Debian LLVM version {version}'\n"


PLAIN = {
    **cpuinfo("GenuineIntel", "intel_pt"),
    **limited_perf(1 << 20),
    PMU + "type": "8\n",
    PMU + "nr_addr_filters": "2\n",
    PARANOID: "2\n",
    "proc/meminfo": "MemAvailable:   16000000 kB\n",
    "sys/devices/system/cpu/online": "0-3,8-11\n",
    "bin/llvm-cov-19": llvm_cov("19.1.7"),
}


def make_host(folder, changes):
    """Writes the plain machine with these changes, and returns the environment to use it with."""
    for name, content in {**PLAIN, **changes}.items():
        if content is not None:
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            path.chmod(0o755)
    return {"PTCOV_HOST_ROOT": str(folder), "PATH": str(folder / "bin")}


def run_on_host(folder, changes, *arguments, through=(), **options):
    return run(*through, PTCOV, *arguments, env=make_host(folder, changes), cwd=folder, **options)
