"""Chooses the tests of a run, and ends every run with the line that CI reads."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "e2e"))

LLVM_VERSIONS = ["14", "19"]
LLVM_TOOLS = ["clang", "clang++", "llvm-cov", "llvm-profdata", "llvm-dwarfdump"]

# The cases of a test in these files build or record one valid program after another, and mostly
# take the same paths through our memory. Files that feed in bad input do not belong here.
SAMPLED_FILES = {"test_conditions.py", "test_dispatch.py", "test_emulator.py",
                 "test_inference_with_gaps.py", "test_llvm_rebuild.py", "test_random_flow.py",
                 "test_recordings.py", "test_select.py", "test_source_lines.py",
                 "test_traceless_code.py"}
SAMPLE_STRIDE = 3


def stand_in_for_missing_llvm(config):
    """Tests name Debian 12's releases of LLVM. Elsewhere, the system's own release answers."""
    present = [version for version in LLVM_VERSIONS if shutil.which(f"clang-{version}")]
    if present == LLVM_VERSIONS or not shutil.which("clang"):
        return
    own = re.match(r"\d+", subprocess.check_output(["clang", "-dumpversion"], text=True))[0]
    os.environ.setdefault("PTCOV_LLVM_VERSIONS", " ".join(present) or own)
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    for tool in filter(shutil.which, LLVM_TOOLS):
        for version in {*LLVM_VERSIONS, own}:
            Path(folder.name, f"{tool}-{version}").symlink_to(shutil.which(tool))
    os.environ["PATH"] += f":{folder.name}"


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true",
                     help="of the tests that try many valid programs, run every third case")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("sample"):
        return
    cases, kept = Counter(), []
    for item in items:
        test = item.path.name, item.originalname
        if item.path.name not in SAMPLED_FILES or cases[test] % SAMPLE_STRIDE == 0:
            kept.append(item)
        cases[test] += 1
    items[:] = kept


def pytest_configure(config):
    stand_in_for_missing_llvm(config)
    config.addinivalue_line("markers", "sweep: a long test, which only 'make check-sweeps' runs")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
