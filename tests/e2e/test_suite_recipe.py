"""Runs the ctest recipe of Documentation/test-suites.md as it stands."""
import os
import re
import shutil

from harness import PROGRAMS, PTCOV, ROOT, run

EMULATING_WRAPPER = f"""#!/bin/sh
[ "$1" = record ] && shift && exec '{PTCOV}' record --emulate "$@"
exec '{PTCOV}' "$@"
"""


def test_from_the_build_to_the_affected_tests(tmp_path):
    project = shutil.copytree(PROGRAMS / "suite", tmp_path / "shapes")
    (tmp_path / "ptcov-perf").write_text(EMULATING_WRAPPER)
    (tmp_path / "ptcov-perf").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "Documentation/test-suites.md").read_text(),
                        re.MULTILINE | re.DOTALL)
    _, recorded, whole, one_test, covering, rerun = (
        run("bash", "-euo", "pipefail", "-c", block, cwd=project, env=environment).stdout
        for block in ["git init -q && git add .", *blocks])

    assert "0 tests failed out of 3" in recorded
    assert re.search(r"^shapes\.c .* 3/3 ", whole, re.MULTILINE)
    assert re.search(r"^shapes\.c .* 1/3 ", one_test, re.MULTILINE)
    # The cube's volume is computed from the square's area.
    assert covering.split() == ["area.of_a_square", "volume.of_a_cube"]
    assert re.findall(r"Test +#\d: (\S+) .*Passed", rerun) == covering.split()
