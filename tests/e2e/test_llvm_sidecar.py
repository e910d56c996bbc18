"""The profile and the mapping object that we write, as LLVM's tools read them."""
import json
import random

import pytest
from harness import compile_program, ptcov, record, run
from llvm_tools import VERSIONS, cov, llvm_lcov, profdata, shown


def write_files(folder, sources):
    """Sources are {name: (functions, lines, branches)}. Returns the mapping and the profile."""
    text = ""
    for name, (functions, lines, branches) in sources.items():
        (folder / name).write_text("code();\n" * 100)
        text += f"SF:{folder / name}\n"
        for function, first, last, count in functions:
            text += f"FN:{first},{last},{function}\nFNDA:{count},{function}\n"
        text += "".join(f"DA:{line},{count}\n" for line, count in lines.items())
        text += "".join(f"BRDA:{line},0,0,{a}\nBRDA:{line},0,1,{b}\n"
                        for line, (a, b) in branches.items())
        text += "end_of_record\n"
    (folder / "in.info").write_text(text)
    ptcov("import", "-o", folder / "in.counts", folder / "in.info")
    ptcov("export", "--format", "llvm", "-o", folder / "out", folder / "in.counts")
    return folder / "out.covmap", folder / "out.profdata"


def random_source(rng, prefix):
    """Functions nest, overlap and share lines, and some lines are in none."""
    def count():
        return rng.choice([0, 0, 1, 7, 2**32 + 1, 2**53 + 1])

    starts = [1] + [rng.choice([1, 10, rng.randint(1, 60)]) for _ in range(rng.randint(0, 12))]
    functions = [(f"{prefix}{i}", first, first + rng.randint(0, 25), count())
                 for i, first in enumerate(starts)]
    lines = {line: count() for line in rng.sample(range(1, 100), 50)}
    return functions, lines, {line: (count(), 1) for line in rng.sample(sorted(lines), 8)}


@pytest.mark.parametrize("version", VERSIONS)
def test_show_and_report_give_the_true_counts(tmp_path, version):
    rng = random.Random(version)
    sources = {f"{i}.c": random_source(rng, f"f{i % 20}_") for i in range(40)}
    files = write_files(tmp_path, sources)
    exported = llvm_lcov(version, *files)
    # llvm-cov's lcov format cuts the counts of branches to 32 bits; its JSON does not.
    details = {file["filename"]: file
               for file in json.loads(cov(version, "export", *files))["data"][0]["files"]}

    for name, (functions, lines, branches) in sources.items():
        source, detail = exported[str(tmp_path / name)], details[str(tmp_path / name)]
        assert source.lines == lines
        assert source.functions == sorted((function[0], function[3]) for function in functions)
        assert {branch[0]: tuple(branch[4:6]) for branch in detail["branches"]} == branches
        for kind, counts in [("lines", list(lines.values())),
                             ("functions", [function[3] for function in functions]),
                             ("branches", sum(branches.values(), ()))]:
            assert detail["summary"][kind]["count"] == len(counts)
            assert detail["summary"][kind]["covered"] == sum(map(bool, counts))
    assert "Unexecuted instantiation" not in cov(version, "show", *files)
    assert "TOTAL" in cov(version, "report", *files)
    assert "code();" in cov(version, "show", *files, "-format=html", tmp_path / "0.c")


@pytest.mark.parametrize("version", VERSIONS)
def test_owners_and_names(tmp_path, version):
    lines = dict.fromkeys([2, 10, 11, 12, 13, 14, 16], 1)
    files = write_files(tmp_path, {
        "a.cpp": ([("_ZL5outerv", 10, 14, 1), ("_Z5innerv", 11, 12, 1)], lines, {}),
        "b.cpp": ([("_ZL5outerv", 1, 1, 5), ("#odd\x01", 2, 2, 6)], {1: 5}, {}),
        "c.inc": ([], {3: 0}, {}),
    })
    report = cov(version, "report", *files, "-show-functions", "-Xdemangler=c++filt",
                 tmp_path / "a.cpp")
    owned = {row[:row.index("  ")]: int(row.split()[-6])
             for row in report.splitlines() if row.endswith("%")}
    assert owned == {"outer()": 6, "inner()": 0, "TOTAL": 6}
    exported = llvm_lcov(version, *files)
    assert exported[str(tmp_path / "b.cpp")].functions == [("'#odd\\x01'", 6), ("_ZL5outerv", 5)]
    assert exported[str(tmp_path / "c.inc")].lines == {3: 0}


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    binary = compile_program(folder / "sample", "llvm/sample.c")
    for rounds in 1, 30:
        ptcov(record(folder / f"{rounds}.data", binary, rounds).path, "-o", folder / str(rounds))
    ptcov("merge", "-o", folder / "both.counts", folder / "1.counts", folder / "30.counts")
    ptcov("export", "--format", "llvm", "-o", folder / "both", folder / "both.counts")
    return folder


@pytest.mark.parametrize("version", VERSIONS)
def test_llvm_profdata_merges_as_we_do(two_runs, tmp_path, version):
    assert (two_runs / "1.covmap").read_bytes() == (two_runs / "30.covmap").read_bytes()
    profdata(version, "merge", "-o", tmp_path / "theirs", two_runs / "1.profdata",
             two_runs / "30.profdata")
    assert shown(version, tmp_path / "theirs") == shown(version, two_runs / "both.profdata")
    assert shown(version, tmp_path / "theirs") != shown(version, two_runs / "30.profdata")
    assert ptcov("export", "--format", "proftext", two_runs / "both.counts").stdout == \
        profdata(version, "merge", "-text", tmp_path / "theirs")


def test_another_layout_is_a_mismatch(tmp_path):
    files = []
    for line in 2, 3:
        paths = write_files(tmp_path, {"a.c": ([("f", 1, 5, 1), ("g", 7, 7, 1)], {line: 1}, {})})
        files.append([path.rename(f"{path}{line}") for path in paths])
    for version in VERSIONS:
        result = run(f"llvm-cov-{version}", "report", files[0][0], "-instr-profile", files[1][1])
        assert "1 functions have mismatched data" in result.stderr
