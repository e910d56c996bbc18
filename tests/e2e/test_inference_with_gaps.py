"""Whatever cuts a trace or a function short, nothing that did not run is said to have run."""
import random
import re

import pytest
from clang_reference import build, read_view
from harness import record, run
from llvm_tools import COVERAGE, NEWEST, profdata, profile_environment
from source_support import SOURCES, report

SOURCE = SOURCES / "interrupted.cpp"
GAPS = {
    "overflow": lambda pick: ["--set", f"overflow-every={pick(300, 5000)}"],
    "truncation": lambda pick: ["--set", f"truncate-every={pick(2000, 20000)}"],
    "attach": lambda pick: ["--set", f"attach-after={pick(100000, 300000)}"],
    "snapshot": lambda pick: ["-e", "intel_pt/psb_period=0/u", "-S", "-m", ",8K",
                              "--set", f"window-every={pick(10000, 14000)}"],
}
ENDINGS = ["crash", "exit", "longjmp", "throw", "fork"]


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    """For each ending, what clang's instrumented build counts."""
    folder = tmp_path_factory.mktemp("references")
    binary, views = build(folder / "instrumented", SOURCE, "clang", *COVERAGE), {}
    for ending in ["return", *ENDINGS]:
        run(binary, ending, env=profile_environment(folder / f"{ending}%m.profraw"), status=None)
        profdata(NEWEST, "merge", "-o", folder / ending, *folder.glob(f"{ending}*.profraw"))
        views[ending] = read_view(binary, folder / ending, SOURCE)
        for number, text in enumerate(SOURCE.read_text().split("\n"), 1):
            if re.search(f"// never after .*{ending}", text):
                views[ending].lines[number] = 0
    return views


@pytest.fixture(scope="module", params=["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"])
def program(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("gaps") / "program", SOURCE, *request.param.split(),
                 "-static")


def false_hits(found, reference):
    file = found.file(SOURCE.name)
    hits = [line["line"] for line in file["lines"]
            if line["count"] and reference.lines.get(line["line"]) == 0]
    for branch in file["branches"]:
        span = tuple(branch[key] for key in ("line", "column", "end_line", "end_column"))
        [(true, false)] = reference.branches[span]
        if (branch["true"] and not true) or (branch["false"] and not false):
            hits.append(span)
    return hits


def check(program, reference, ending, flags=()):
    # The start-up code's length, and so the place of each gap, depends on the environment.
    recording = record(program.with_suffix(".data"), f"./{program.name}", ending, flags=flags,
                       status=None, cwd=program.parent, env={"PATH": "/usr/bin"})
    found = report(recording.path)
    assert false_hits(found, reference) == [], (ending, flags)
    assert sum(line["count"] > 0 for line in found.file(SOURCE.name)["lines"]) > 15, flags
    return found


def check_gap(program, references, gap, seed):
    generator = random.Random(f"{gap} {seed}")
    ending = generator.choice(["return", *ENDINGS]) if seed else "return"
    flags = [*GAPS[gap](generator.randrange), "--set", f"seed={seed + 1}"]
    found = check(program, references[ending], ending, flags)
    assert found.is_partial, flags


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_call_that_returns_never_or_twice(program, references, ending):
    check(program, references[ending], ending)


@pytest.mark.parametrize("gap", GAPS)
def test_gaps(program, references, gap):
    for seed in range(3):
        check_gap(program, references, gap, seed)


@pytest.mark.sweep
@pytest.mark.parametrize("gap", GAPS)
def test_gaps_with_many_seeds(program, references, gap):
    for seed in range(3, 15):
        check_gap(program, references, gap, seed)
