"""Reads what llvm-cov makes of one source file, for an instrumented build or for our two files."""
import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from harness import compile_program, run
from llvm_tools import COVERAGE, NEWEST, cov, llvm_lcov, profdata, profile_environment

CODE_REGION, EXPANSION = 0, 1


def driver(compiler, source):
    """The command that compiles a source: "gcc" or "clang", for its language."""
    if source.suffix == ".cpp":
        return {"gcc": "g++", "clang": f"clang++-{NEWEST}"}[compiler]
    return {"gcc": "gcc", "clang": f"clang-{NEWEST}"}[compiler]


def build(output, source, compiler, *flags):
    standard = ["-std=c++20"] if source.suffix == ".cpp" else []
    return compile_program(output, source, *standard, *flags, compiler=driver(compiler, source))


@dataclass
class View:
    """The instances of a template are summed. A span is a line, a column and those of its end."""
    lines: dict
    regions: dict  # from a span to a count
    branches: dict  # from a span to a list of (true, false); a macro's are at its use


def read_view(binary, profile, source):
    regions, outcomes = Counter(), defaultdict(lambda: (0, 0))
    for function in json.loads(cov(NEWEST, "export", binary, profile))["data"][0]["functions"]:
        if function["filenames"][0] != str(source):
            continue
        uses, ordinals = {}, Counter()
        for *span, count, file, expanded, kind in function["regions"]:
            if kind == EXPANSION:
                uses[expanded] = uses.get(file, tuple(span))
            elif kind == CODE_REGION and not file:
                regions[tuple(span)] += count
        for *span, true, false, file, _, _ in function["branches"]:
            span = uses.get(file, tuple(span))
            before = outcomes[span, ordinals[span]]
            outcomes[span, ordinals[span]] = before[0] + true, before[1] + false
            ordinals[span] += 1
    branches = defaultdict(list)
    for (span, _), pair in outcomes.items():
        branches[span].append(pair)
    return View(llvm_lcov(NEWEST, binary, profile)[str(source)].lines, dict(regions),
                {span: sorted(pairs) for span, pairs in branches.items()})


def conditions_as_written(binary, profile, source):
    """From a line and a column to each (true, false, end) there, as they lie in the full text."""
    found = defaultdict(list)
    for function in json.loads(cov(NEWEST, "export", binary, profile))["data"][0]["functions"]:
        if function["filenames"][0] != str(source):
            continue
        uses = {0: []}
        for line, column, *_, file, expanded, kind in function["regions"]:
            if kind == EXPANSION:
                uses[expanded] = [*uses[file], (line, column)]
        branches = [([*uses[file], (line, column)], (true, false, None if file else end))
                    for line, column, _, end, true, false, file, *_ in function["branches"]]
        for path, condition in sorted(branches, key=lambda branch: branch[0]):
            found[path[0]].append(condition)
    return dict(found)


def instrumented_run(folder, source, *arguments):
    """Returns the binary and its profile, which is of all the run's processes."""
    binary = build(folder / "instrumented", source, "clang", *COVERAGE)
    run(binary, *arguments, env=profile_environment(folder / "%p.profraw"))
    profdata(NEWEST, "merge", "-o", folder / "instrumented.profdata", *folder.glob("*.profraw"))
    return binary, folder / "instrumented.profdata"
