"""Many threads give what one gives. `make check-tsan` runs this under ThreadSanitizer."""
import os
import re

import pytest
from harness import compile_program, exported, ptcov, record, run
from library_support import read_outputs
from llvm_tools import parse_lcov

# Each CPU's trace is a slice of its own, and threads start only as slices wait for them.
FLAGS = ["-e", "intel_pt/psb_period=0/u", "--set", "switch-every=8000,cpus=16,migrate=100"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    first, second = (compile_program(folder / name, "emulator/antics.c", "-pthread", level)
                     for name, level in (("first", "-O1"), ("second", "-O0")))
    return record(folder / "perf.data", first, "labour", "threads", "fork", "exec", second,
                  "labour", flags=FLAGS)


@pytest.mark.parametrize("flags", ["", "--decoder libipt", "--split-by thread"])
def test_the_number_of_jobs_changes_nothing(recording, flags, tmp_path):
    for jobs in "1", "4":
        result = ptcov(recording.path, "-j", jobs, "--stats", "-o", tmp_path / jobs, *flags.split())
        threads = int(re.search(r"summed over (\d+) thread", result.stderr)[1])
        assert threads == 1 if jobs == "1" else threads > 1
    assert exported(tmp_path / "4.counts", "insns") == recording.tally("insns")
    assert read_outputs(tmp_path / "1") == read_outputs(tmp_path / "4")


UNITS, COPIES, STEPS = 6, 40, 60


def build_many_units(folder):
    """The units share a header, its macros, and compressed sections. Mapping gives each 128 KiB of
    line table a thread, so every unit is linked many times."""
    (folder / "shared.h").write_text("#define LEAVE_IF(condition) if (condition) return\n"
                                     "static volatile int sink;\n"
                                     "static void step(int n) { sink = n; }\n")
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    steps = "\tif (sink >= 0 && sink < 9) step(sink ? 1 : 2);\n" * STEPS
    for unit in range(UNITS):
        (folder / f"{unit}.c").write_text(
            '#include "shared.h"\n__attribute__((constructor)) static void start(void)\n'
            f"{{\n\tLEAVE_IF(sink);\n{steps}}}\n")
    run("gcc", "-g", "-c", *(f"{unit}.c" for unit in range(UNITS)), cwd=folder)
    run("gcc", "-g", "-gz", "main.c", *[f"{unit}.o" for unit in range(UNITS)] * COPIES, cwd=folder)
    return folder / "a.out"


def test_the_number_of_jobs_changes_nothing_in_source_mapping(tmp_path):
    record(tmp_path / "perf.data", build_many_units(tmp_path))
    ptcov("--counts-only", cwd=tmp_path)
    shower = compile_program(tmp_path / "show.so", "-shared", "-fPIC", "-D_GNU_SOURCE",
                             "faults/show_threads.c")
    environment = dict(os.environ, LD_PRELOAD=str(shower), ASAN_OPTIONS="verify_asan_link_order=0")
    one, two = (ptcov("export", "-f", "lcov", "-j", jobs, cwd=tmp_path, env=environment)
                for jobs in (1, 2))
    assert "thread started" not in one.stderr
    # One more thread reads units, and then one more reads source files.
    assert two.stderr.count("thread started") >= 2
    assert one.stdout == two.stdout
    assert parse_lcov(two.stdout)[f"{tmp_path}/shared.h"].lines == {3: UNITS * COPIES * STEPS}
