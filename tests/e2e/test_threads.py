"""Many threads give what one gives. `make check-tsan` runs this under ThreadSanitizer."""
import re

import pytest
from harness import compile_program, exported, ptcov, record
from library_support import read_outputs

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
