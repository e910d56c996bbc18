"""Runs the commands of Documentation/recipes.md as they stand, and checks what they give."""
import json
import os
import re
import xml.etree.ElementTree as ElementTree

from harness import PTCOV, ROOT, run

# By default the emulator leaves random gaps between snapshots.
EMULATE = "--emulate --engine qemu --set window-every=1000000"
EMULATING_WRAPPER = f"""#!/bin/sh
[ "$1" = record ] && shift && exec '{PTCOV}' record {EMULATE} "$@" >/dev/null
exec '{PTCOV}' "$@"
"""


def run_recipes(folder):
    """Return {heading: [the output of each of its blocks]}."""
    tools, project = folder / "bin", folder / "project"
    tools.mkdir()
    project.mkdir()
    (tools / "ptcov-perf").write_text(EMULATING_WRAPPER)
    (tools / "ptcov-perf").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tools}:{os.environ['PATH']}", "HOME": str(folder)}
    outputs = {}
    for recipe in (ROOT / "Documentation/recipes.md").read_text().split("\n## ")[1:]:
        outputs[recipe.splitlines()[0]] = [
            run("bash", "-euo", "pipefail", "-c", block, cwd=project, env=environment).stdout
            for block in re.findall(r"^```sh\n(.*?)^```", recipe, re.M | re.S)]
    return project, outputs


def check_gate(project, whole, patched):
    # llvm-cov counts 16 lines in this file.
    assert re.search(r"^sample1\.cc +\d+/16 .* 2/2 ", whole, re.M)
    assert "_unittest" not in whole and "Trace loss: none" in whole
    assert patched == "exit status 3\n"
    assert "| sample1.cc | 1/2 50.0% | 0 | 1/1 100.0% | 0 | 1/2 50.0% | 0 | 37 |" in (
        project / "comment.md").read_text()


def check_exports(project, output):
    lines = json.loads(output.splitlines()[-1])
    root = ElementTree.parse(project / "coverage.xml").getroot()
    assert (root.get("lines-covered"), root.get("lines-valid")) == (
        str(lines["covered"]), str(lines["total"]))
    assert f"({lines['covered']}/{lines['total']})" in (project / "html/index.html").read_text()
    page = (project / "genhtml/index.html").read_text()
    genhtml = re.findall(r'headerCovTableEntry">(\d+)<', page)
    # genhtml 2 puts the total first.
    assert sorted(map(int, genhtml[:2])) == [lines["covered"], lines["total"]]
    assert "TN:IsPrimeTest_Negative\n" in (project / "all.info").read_text()
    # Factorial is called once by one test and four times by the other; clang adds one.
    code = run("clang++", "-O2", "-g", "-fprofile-sample-use=all.prof", "-Werror", "-S",
               "-emit-llvm", "-o", "-", "sample1.cc", cwd=project).stdout
    assert '"function_entry_count", i64 6' in code and "branch_weights" in code


def test_recipes(tmp_path):
    project, outputs = run_recipes(tmp_path)
    check_gate(project, *outputs["Gate a change"])
    check_exports(project, *outputs["Feed other tools"])

    by_label, by_process = outputs["Find the tests of a line"]
    assert by_label.split() == ["FactorialTest.Positive", "IsPrimeTest.Negative",
                                "IsPrimeTest.Positive"]
    assert re.fullmatch(r"strings-\d+", by_process.splitlines()[-1])
    assert "numbers-" not in by_process
    assert outputs["Pick the tests for a change"][0].split() == [
        "FactorialTest.Positive", "FactorialTest.Zero"]
    assert outputs["Run fewer tests"][0].split() == [
        "FactorialTest.Positive", "IsPrimeTest.Negative", "IsPrimeTest.Positive", "MyString.Set",
        "QueueTestSmpl3.Dequeue"]

    only_good, only_bad = outputs["Explain an incident"][0].split("\n\n")
    assert "lines: 0" in only_good and "Snapshot mode" in only_good
    # Of 0, 1, 2 and 3, two get past the first test of IsPrime.
    assert "sample1.cc:50: line, 2 times (not observed in the other)\n" in only_bad
    assert "Wrote shard-4.counts" in outputs["Decode on several machines"][0]
