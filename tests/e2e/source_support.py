"""What the tests of source mapping share. Expected counts stand in the programs' comments."""
import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAMS, compile_program, ptcov, record

SOURCES = PROGRAMS / "source"
UNKNOWN = "cannot tell"
FLOW = [SOURCES / "flow.c", SOURCES / "other.c"]


def count_of(item, key="count", flag="at_least"):
    """UNKNOWN if the report cannot tell."""
    return UNKNOWN if item.get(flag) and not item[key] else item[key]


@dataclass
class Report:
    files: dict
    warnings: str
    is_partial: bool

    def file(self, name):
        [found] = [file for path, file in self.files.items() if Path(path).name == name]
        return found

    def names(self):
        return sorted(Path(path).name for path in self.files)

    def lines(self, name):
        return {line["line"]: count_of(line) for line in self.file(name)["lines"]}

    def functions(self, name):
        functions = self.file(name)["functions"]
        counts = {function["name"]: count_of(function) for function in functions}
        assert len(counts) == len(functions)
        return counts

    def branches(self, name, line):
        return [branch for branch in self.file(name)["branches"] if branch["line"] == line]


def report(counts, *flags, **options):
    result = ptcov("export", "--format", "json", counts, *flags, **options)
    exported = json.loads(result.stdout)
    return Report({file["path"]: file for file in exported["files"]}, result.stderr,
                  exported["completeness"]["partial"])


def trace(program, flags=(), engine="qemu", decode=()):
    """Run a program under the emulator and return its counts file."""
    recording = record(f"{program}.data", program, engine=engine, flags=flags)
    ptcov(recording.path, "--counts-only", "-o", program, *decode)
    return Path(f"{program}.counts")


def build_and_trace(folder, *arguments, compiler="gcc"):
    return trace(compile_program(folder / "program", *arguments, compiler=compiler))


def line_of(source, text):
    [number] = [number for number, line in enumerate(source.read_text().split("\n"), 1)
                if text in line]
    return number


def broken_claims(claims, count, is_bound, branches):
    for claim in claims:
        word, *numbers = claim.split()
        if word == "branch":
            holds = tuple(map(int, numbers)) in branches
        elif word == "bounded":
            holds = count == int(numbers[0]) or (is_bound and 0 < count < int(numbers[0]))
        elif word in ("=", "maybe"):
            holds = count == int(numbers[0]) or (word == "maybe" and count == UNKNOWN)
        else:
            holds = {"blank": count is None, "not missed": count != 0,
                     "no branch": not branches}[claim]
        if not holds:
            yield claim


def check_comments(found, *sources):
    """Hold a report against comments such as "// = 7, branch 6 1"."""
    wrong, checked = [], 0
    for source in sources:
        lines = found.lines(source.name)
        bounds = {line["line"] for line in found.file(source.name)["lines"]
                  if line.get("at_least")}
        for number, text in enumerate(source.read_text().split("\n"), 1):
            if match := re.search(r"// ((?:= \d|maybe \d|bounded \d|blank$|not missed$).*)", text):
                branches = [(count_of(branch, "true", "true_at_least"),
                             count_of(branch, "false", "false_at_least"))
                            for branch in found.branches(source.name, number)]
                checked += 1
                wrong += [f"{source.name}:{number}: not {claim}: {lines.get(number)} {branches}"
                          for claim in broken_claims(match[1].split(", "), lines.get(number),
                                                     number in bounds, branches)]
    assert checked and not wrong, "\n".join(wrong)
