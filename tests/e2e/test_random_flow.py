"""Random statements and conditions, against the counts of clang's instrumented build."""
import random
from collections import defaultdict

import pytest
from clang_reference import build, conditions_as_written, instrumented_run, read_view
from harness import ptcov
from source_support import report, trace

FUNCTIONS = 30
HEAD = """\
#define APART __attribute__((noinline))
#define unlikely(x) __builtin_expect(!!(x), 0)
#define IS(v, k) ((v) == (k))
#define IS_EITHER(v, w) (IS(v, 1) || IS(w, 2))
#define TAKE(v) ((v) > 1 ? (sink++, 1) : 0)
#define REFUSE(v) (!TAKE(v))
#define ENSURE(v, w) ((v) == 2 ? 1 : is_odd(w))
#define LEAVE_IF(test) do { if (test) return 9; } while (0)
volatile int sink, fuel;
APART int note(int k) { return sink += k; }
APART int is_odd(int v) { sink++; return v & 1; }
APART int has_fuel(void) { return --fuel > 0; }
#ifdef __cplusplus
struct Box {
    int v;
    APART Box(int v) : v(v) {}
    APART ~Box() { sink = 0; }
    APART bool is_odd() const { return v & 1; }
    APART bool operator==(const Box &other) const { return v == other.v; }
};
#endif
"""
OPERANDS = ["{v} > {k}", "{v} == {k}", "{v} != {w}", "{v} <= {w}", "{v} & 2", "{v}", "!{v}",
            "is_odd({v})", "!is_odd({v} + {w})", "{v} * 0.5 > {w}", "IS({v}, {k})",
            "IS_EITHER({v}, {w})", "TAKE({v})", "REFUSE({v})", "ENSURE({v}, {w})"]
TEMPORARIES = ["Box({v}).is_odd()", "!Box({v}).is_odd()", "Box({v}) == {w}",
               "is_odd(({v} ? Box({w}) : Box({k})).v)", "is_odd({v} > {k} ? Box({w}).v : {k})"]


class Writer:
    def __init__(self, seed, suffix):
        self.operands = OPERANDS + TEMPORARIES * (suffix == "cpp")
        self.rng = random.Random(seed)
        self.notes = 0

    def condition(self, depth=2):
        rng = self.rng
        if not depth or rng.random() < 0.5:
            v, w = rng.sample("abcde", 2)
            return rng.choice(self.operands).format(v=v, w=w, k=rng.randint(1, 3))
        form = rng.choice(["({} && {})", "({} || {})"] * 3 + ["!({} && {})", "unlikely({} || {})"])
        return form.format(self.condition(depth - 1), self.condition(depth - 1))

    def note(self):
        self.notes += 1
        return f"note({self.notes})"

    def block(self, depth, in_loop):
        rows = [row for _ in range(self.rng.randint(1, 3))
                for row in self.statement(depth, in_loop)]
        if self.rng.random() < 0.3:
            rows.append(self.rng.choice([f"return {self.rng.randrange(4)};", "goto out;"]
                                        + ["break;", "continue;"] * 2 * in_loop))
        return ["{", *rows, "}"]

    def statement(self, depth, in_loop):
        kind = self.rng.randrange(0 if depth else 6, 12)
        test, v = self.condition(), self.rng.choice("abcde")
        looping = self.rng.choice([f"has_fuel() && {test}", f"{test} && has_fuel()",
                                   f"!has_fuel() ? 0 : {test}",
                                   f"has_fuel() || (fuel > -3 && {test})"])
        if kind < 3:
            rows = [f"if ({test})", *self.block(depth - 1, in_loop)]
            return rows + ["else", *self.block(depth - 1, in_loop)] if kind else rows
        if kind == 3:
            return [f"while ({looping})", *self.block(depth - 1, True)]
        if kind == 4:
            return [f"for (int i = 0; i < {v} && has_fuel(); i++)", *self.block(depth - 1, True)]
        if kind == 5:
            # After a break or a continue in here, clang 19 miscounts the next line.
            return ["do", *self.block(depth - 1, False), f"while ({looping});"]
        return [[f"{v} = {test};"], [f"{v} = {test} ? {self.note()} & 3 : 2;"],
                [f"LEAVE_IF({test});"], [f"{v} = ({v} + 1) % 4;"], [f"{self.note()};"],
                [f"{self.note()};"]][kind - 6]

    def program(self):
        rows, calls = [HEAD], []
        for index in range(FUNCTIONS):
            rows += [f"APART int f{index}(int a, int b, int c, int d, int e)", "{",
                     *(row for _ in range(3) for row in self.statement(2, False)),
                     "out:", f"return {self.note()} + a + b + c + d + e;", "}"]
            for _ in range(self.rng.randint(1, 5)):
                values = ", ".join(f"inputs[{self.rng.randrange(4)}]" for _ in range(5))
                calls.append(f"fuel = 5; f{index}({values});")
        return "\n".join([*rows, "volatile int inputs[] = { 0, 1, 2, 3 };", "int main(void)", "{",
                          *calls, "}", ""])


def conditions_of(found, source):
    conditions = defaultdict(list)
    for branch in found.file(source.name)["branches"]:
        conditions[branch["line"], branch["column"]].append(branch)
    return conditions


def compare(found, source, reference):
    """Yields the line, our count, whether that is only a bound, and clang's count."""
    text = source.read_text().split("\n")
    lines = read_view(*reference, source).lines
    for line in found.file(source.name)["lines"]:
        if text[line["line"] - 1].startswith(("note", "return", "goto", "break", "continue")):
            yield line["line"], line["count"], line.get("at_least"), lines[line["line"]]
    ours = conditions_of(found, source)
    for place, pairs in conditions_as_written(*reference, source).items():
        # Around a temporary with a destructor, clang also counts the whole. That takes types.
        if len(pairs) > len(ours[place]):
            pairs = [pair for pair in pairs
                     if pair[2] in (None, *(branch["end_column"] for branch in ours[place]))]
        branches = ours[place] if len(ours[place]) == len(pairs) else [None] * len(pairs)
        for branch, pair in zip(branches, pairs):
            for key, count in zip(("true", "false"), pair):
                yield (place[0], *((branch[key], branch.get(f"{key}_at_least")) if branch
                                   else (0, True)), count)


def shares(comparisons):
    """The shares of the verdicts that are wrong, and that are withheld."""
    verdicts = [(None if is_bound and not ours else bool(ours), bool(clangs))
                for _, ours, is_bound, clangs in comparisons]
    return (sum(ours == (not clangs) for ours, clangs in verdicts) / len(verdicts),
            sum(ours is None for ours, _ in verdicts) / len(verdicts))


@pytest.fixture(scope="module", params=[
    (1, "c"), (2, "cpp"), *(pytest.param((seed, suffix), marks=pytest.mark.sweep)
                            for seed in range(3, 9) for suffix in ("c", "cpp"))], ids=str)
def subject(request, tmp_path_factory):
    seed, suffix = request.param
    source = tmp_path_factory.mktemp("flow") / f"flow.{suffix}"
    source.write_text(Writer(seed, suffix).program())
    return source, instrumented_run(source.parent, source)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_unoptimised_counts_are_clangs_or_bounds_of_them(subject, tmp_path, compiler):
    program = build(tmp_path / "program", subject[0], compiler)
    found = list(compare(report(trace(program)), *subject))
    assert not [(line, ours, clangs) for line, ours, is_bound, clangs in found
                if ours > clangs or ours < clangs and not is_bound]
    assert shares(found)[1] < 0.2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_few_optimised_verdicts_are_wrong(subject, tmp_path, compiler):
    program = build(tmp_path / "program", subject[0], compiler, "-O2")
    wrong, withheld = shares(compare(report(trace(program)), *subject))
    # Five variables decide everything, so far more jumps are threaded than in real code.
    assert wrong < 0.03 and withheld < 0.35


def test_an_import_numbers_the_conditions_of_a_macro_as_a_trace_does(subject, tmp_path):
    source, (binary, profile) = subject
    ptcov("import", binary, profile, "-o", tmp_path / "imported.counts")
    imported = conditions_of(report(tmp_path / "imported.counts"), source)
    for place, conditions in conditions_as_written(binary, profile, source).items():
        # In code that cannot be reached, clang's counters look like those of a constant.
        if any(true or false for true, false, _ in conditions):
            assert ([(branch["true"], branch["false"]) for branch in imported[place]]
                    == [condition[:2] for condition in conditions]), place
