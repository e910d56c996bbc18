"""LLVM's own tools, as the reference. PTCOV_LLVM_VERSIONS lists the versions to use."""
import json
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import compile_program, ptcov, run

VERSIONS = [int(word) for word in os.environ.get("PTCOV_LLVM_VERSIONS", "14 19").split()]
NEWEST = max(VERSIONS)
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]

# rustc is an extra: name one in PTCOV_RUSTC whose LLVM is among the versions.
RUSTC = os.environ.get("PTCOV_RUSTC")


def rustc_llvm_version():
    return int(re.search(r"LLVM version: (\d+)", run(RUSTC, "-vV").stdout)[1])


def programs(names, versions=VERSIONS):
    """Pairs of an LLVM version and a source file, Rust's among them if there is a rustc."""
    pairs = [(version, name) for version in versions for name in names]
    return pairs + ([(rustc_llvm_version(), "sample.rs")] if RUSTC else [])


def quietly(*command):
    result = run(*command)
    assert result.stderr == ""
    return result.stdout


def profdata(version, *arguments):
    return quietly(f"llvm-profdata-{version}", *arguments)


def cov(version, action, binary, profile, *arguments):
    return quietly(f"llvm-cov-{version}", action, binary, f"-instr-profile={profile}", *arguments)


def build(output, version, source, *flags, instrument=COVERAGE):
    if source.endswith(".rs"):
        return compile_program(output, "-Cinstrument-coverage", f"llvm/{source}", compiler=RUSTC)
    compiler = f"clang{'++' if source.endswith('.cpp') else ''}-{version}"
    return compile_program(output, *instrument, f"llvm/{source}", *flags, compiler=compiler)


def profile_environment(path):
    return {**os.environ, "LLVM_PROFILE_FILE": str(path)}


def raw_profile(binary, *arguments):
    """Run an instrumented program, and return the profile that it wrote."""
    path = Path(f"{binary}{'-'.join(map(str, arguments))}.profraw")
    run(binary, *arguments, env=profile_environment(path))
    return path


def parse_show(text):
    """Read the output of "show" into a sorted list of (name, hash, counters)."""
    found = re.findall(r"^  (\S.*):\n    Hash: (\w+)\n    Counters: \d+\n"
                       r"(?:    Function count: (\d+)\n)?(?:.*\n)*?    Block counts: \[(.*)\]",
                       text, re.MULTILINE)
    assert len(found) == text.count("    Hash: ")
    return sorted((name, int(digest, 16), [int(n) for n in re.findall(r"\d+", f"{first} {rest}")])
                  for name, digest, first, rest in found)


def shown(version, profile):
    return parse_show(profdata(version, "show", "--all-functions", "--counts", profile))


@dataclass
class Source:
    """The coverage of one source file."""
    lines: dict = field(default_factory=dict)
    functions: list = field(default_factory=list)  # (name, count), sorted
    outcomes: dict = field(default_factory=lambda: defaultdict(list))  # by line


def parse_lcov(text):
    sources = {}
    for entry in text.splitlines():
        tag, _, rest = entry.partition(":")
        fields = rest.split(",")
        if tag == "SF":
            source = sources[rest] = Source()
        elif tag == "DA":
            source.lines[int(fields[0])] = int(fields[1])
        elif tag == "FNDA":
            source.functions = sorted([*source.functions, (fields[1], int(fields[0]))])
        elif tag == "BRDA":
            source.outcomes[int(fields[0])].append(int(fields[-1].replace("-", "0")))
    return sources


def llvm_lcov(version, binary, profile):
    return parse_lcov(cov(version, "export", binary, profile, "-format=lcov"))


def our_sources(*arguments):
    sources = {}
    for file in json.loads(ptcov("export", "--format", "json", *arguments).stdout)["files"]:
        source = sources[file["path"]] = Source(
            {line["line"]: line["count"] for line in file["lines"]},
            sorted((function["name"], function["count"]) for function in file["functions"]))
        for branch in file["branches"]:
            source.outcomes[branch["line"]] += [branch["true"], branch["false"]]
    return sources


def fails(*arguments, status=1):
    """Run a command that must fail, and return its message."""
    return ptcov(*arguments, status=status).stderr
