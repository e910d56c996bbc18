"""Random switches and rows of comparisons, against the counts of clang's instrumented build.

Compilers make tables, search trees, range tests and bit tests of these.
"""
import random

import pytest
from clang_reference import build, instrumented_run, read_view
from source_support import SOURCES, UNKNOWN, count_of, report, trace

FUNCTIONS = 60
TYPES = {"int": -3, "unsigned": 0, "char": 30, "unsigned char": 0, "long": -2, "enum key": 0}
HEAD = """
enum key { FIRST = 0, %s };
#define PLUS(n) (1 + (n))
volatile int sink;
#define NOTE(k) __attribute__((noinline)) void note##k(void) { sink += k; }
NOTE(0) NOTE(1) NOTE(2) NOTE(3) NOTE(4) NOTE(5) NOTE(6) NOTE(7) NOTE(8) NOTE(9)
""" % ", ".join(f"KEY_{n}" for n in range(1, 128))


def spell(rng, value):
    if 0 < value < 128 and rng.random() < 0.3:
        return f"KEY_{value}"
    if 0 < value < 128 and chr(value).isalnum():
        return f"'{chr(value)}'"
    return rng.choice([str(value), f"PLUS({value - 1})"])


def switch(rng, constants):
    """Labels may share an arm, and arms may fall through or have the same statements."""
    rows = ["switch (v) {"]
    for arm, value in enumerate(constants):
        rows.append(f"case {spell(rng, value)}:")
        if value == constants[-1] or rng.random() < 0.7:
            rows += [f"note{arm % 8}();", *["break;"] * (rng.random() < 0.9)]
    return rows + ["default:", "note8();"] * rng.randrange(2) + ["}"]


def row(rng, constants):
    rows = []
    for arm, value in enumerate(constants[:6]):
        # For an unsigned value, an inequality with 0 would be constant.
        test = rng.choice(["v == {0}"] * 3 + ["v == {0} || v == {1}"]
                          + ["v >= {0} && v <= {2}", "{0} > v"] * (value != 0))
        words = (spell(rng, other) for other in (value, value + rng.choice([1, 2, 32]), value + 4))
        rows += [f"{'else ' * (arm > 0)}if ({test.format(*words)})", f"note{arm}();"]
    return rows


def write_program(path, seed):
    rng = random.Random(seed)
    rows, calls = [HEAD], []
    for index in range(FUNCTIONS):
        kind, lowest = rng.choice(list(TYPES.items()))
        first = lowest + rng.choice([0, 1, 20])
        count = rng.randint(2, 8)
        constants = rng.sample(range(first, first + count + rng.choice([0, 4, 30])), count)
        rows += [f"__attribute__((noinline)) void f{index}({kind} v)", "{",
                 *rng.choice([switch, row])(rng, constants), "note9();", "}"]
        values = [*constants, min(constants) - 1, max(constants) + 1, -1, 200]
        calls += [f"sink = {value}; f{index}(sink);" for value in rng.choices(values, k=6)]
    path.write_text("\n".join([*rows, "int main(void)", "{", *calls, "}", ""]))


@pytest.fixture(scope="module",
                params=[1, *(pytest.param(seed, marks=pytest.mark.sweep) for seed in range(2, 9))])
def subject(request, tmp_path_factory):
    source = tmp_path_factory.mktemp("dispatch") / "dispatch.c"
    write_program(source, request.param)
    return source, read_view(*instrumented_run(source.parent, source), source)


def check_counts(program, source, clangs):
    """Each count is clang's or a bound of it. Returns the share of outcomes with a verdict."""
    found = report(trace(program))
    text = source.read_text().split("\n")
    wrong, outcomes, verdicts = [], 0, 0

    def check(item, key, flag, true_count):
        if item[key] > true_count or item[key] < true_count and not item.get(flag):
            wrong.append((item["line"], text[item["line"] - 1], key, item[key], true_count))

    for line in found.file(source.name)["lines"]:
        if text[line["line"] - 1].lstrip().startswith("note"):
            check(line, "count", "at_least", clangs.lines[line["line"]])
    true_counts = {span[:2]: pairs for span, pairs in clangs.branches.items()}
    for branch in found.file(source.name)["branches"]:
        [pair] = true_counts.pop((branch["line"], branch["column"]))
        for key, true_count in zip(("true", "false"), pair):
            check(branch, key, f"{key}_at_least", true_count)
            outcomes += 1
            verdicts += count_of(branch, key, f"{key}_at_least") != UNKNOWN
    assert not wrong and not true_counts
    return verdicts / outcomes


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -no-pie -fno-pie"])
def test_counts_are_clangs_or_bounds_of_them(subject, tmp_path, compiler, flags):
    program = build(tmp_path / "program", subject[0], compiler, *flags.split())
    # What is left are labels that share an arm, and the two bounds of a range.
    assert check_counts(program, *subject) > 0.8


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    source = SOURCES / "dispatch.cpp"
    return source, read_view(*instrumented_run(tmp_path_factory.mktemp("clang"), source), source)


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_what_only_looks_like_a_dispatch_has_no_wrong_count(lookalikes, tmp_path, compiler, level):
    assert check_counts(build(tmp_path / "program", lookalikes[0], compiler, level),
                        *lookalikes) > 0.5
