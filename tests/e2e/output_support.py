"""Small inputs for every command that writes a file."""
import shutil

import perf_writer as w
from harness import compile_program, ptcov
from library_support import SUFFIXES

TRACE = b"".join(w.period(100 + index, 1000) for index in range(20))
TRACEFILE = "SF:/a.c\n" + "".join(f"DA:{line},{line}\n" for line in range(1, 2000)) + \
    "end_of_record\n"
PROFILE = "".join(f"f{number}\n1\n1\n{number}\n\n" for number in range(1000))
# Each command that writes to -o, and the files that "-o out" then means.
WRITERS = {
    "perf.data": [f"out{suffix}" for suffix in SUFFIXES],
    "export -f llvm in.counts": ["out.covmap", "out.profdata"],
    "export -f lcov in.counts": ["out"],
    "merge in.counts in.counts": ["out"],
    "report in.counts": ["out"],
    "bundle perf.data": ["out"],
    "import in.info": ["out"],
    "profile merge in.proftext": ["out"],
}


def write_recording(path, trace):
    path.write_bytes(w.as_file(w.one_run(path.with_name("spin").resolve(), trace)))


def make_inputs(folder):
    compile_program(folder / "spin", "-nostdlib", "-static", "recording/spin.S")
    (folder / "in.info").write_text(TRACEFILE)
    (folder / "in.proftext").write_text(PROFILE)
    return folder


def copy_inputs(inputs, folder):
    """The recording and the counts name the copy of the binary, which a test may damage."""
    shutil.copytree(inputs, folder, dirs_exist_ok=True)
    write_recording(folder / "perf.data", TRACE)
    ptcov("--counts-only", "-o", "in", cwd=folder)


def build_interfere(folder):
    return compile_program(folder / "interfere.so", "-shared", "-fPIC", "-D_GNU_SOURCE",
                           "faults/interfere.c")
