"""Less common ways to write a condition or a statement, held against clang's instrumented build."""
import pytest
from clang_reference import build, conditions_as_written, instrumented_run, read_view
from harness import ptcov
from source_support import UNKNOWN, count_of, line_of, report, trace

PRELUDE = """\
volatile int sink, zero;
__attribute__((noinline)) void hit(int k) { sink = sink + k; }
"""

PROGRAMS = {
    "pragmas.c": """\
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(n) PRAGMA(GCC unroll n)
#ifdef __GNUC__
#define QUIET _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \\"-Wall\\"")
#else
#define QUIET
#endif
int main(void)
{
    int n = zero;
    if (n > 10)
        UNROLL(4)
        for (int i = 0; i < n; i++)
            hit(1);
    for (int i = zero; i < 4; i++) {
        QUIET
        {
            if (i < 10)
                continue;
        }
        hit(2);
    }
    if (zero == 0)
        hit(3);
    else
        _Pragma("GCC unroll 4")
        while (zero)
            hit(4);
}
""",
    "nan.c": """\
#include <math.h>
__attribute__((noinline)) void check(int n, double x)
{
    if (n > 10 || !isnan(x))
        hit(1);
    if (n < 10 && isnan(x))
        hit(2);
    if (n > 3 || x == 2)
        hit(3);
}
int main(void)
{
    for (int i = zero; i < 5; i++)
        check(i, i);
}
""",
    "arms.cpp": """\
#include <cstddef>
struct Node { const char *text; };
enum { NONE = 0, SOME = 2 };
__attribute__((noinline)) void check(int n, Node *node)
{
    if (n ? 0u : 2u)
        hit(1);
    if (n > 9 ? 0 : 1)
        hit(2);
    if (n ? NONE : SOME)
        hit(3);
    if (node ? node->text : NULL)
        hit(4);
    else
        hit(5);
}
__attribute__((noinline)) int positive(int n)
{
    return n > 0 ? n
                 : throw 1;
}
int main()
{
    Node node = { nullptr };
    for (int i = zero + 1; i < 5; i++)
        check(positive(i), i > 1 ? &node : nullptr);
}
""",
    "initializers.cpp": """\
struct Lambda {
    int value;
    __attribute__((noinline)) Lambda(int n) : value([&] {
        if (n > 10)
            hit(1);
        return n;
    }()) {}
};
struct Guarded {
    int value;
    __attribute__((noinline)) Guarded(int n) try : value(({ if (n) hit(4); n; })) {
        if (n > 1)
            hit(2);
    } catch (int) {
        hit(3);
    }
};
int main()
{
    for (int i = zero; i < 3; i++)
        hit(Lambda(i).value + Guarded(i).value);
}
""",
    "operands.c": """\
#include <stddef.h>
struct header { int kind; long size; };
union word { int value; } word;
__attribute__((noinline)) int check(unsigned n)
{
    if (n >> 8 || n == 3)
        hit(1);
    if (n > offsetof(struct header, size) || zero)
        hit(2);
    void (*action)(int) = n > 100 ? (hit(3), hit) : 0;
    union word *found = n > 100 ? &word : (hit(4), &word);
    return n > 100
        ? (hit(5), n >> 1)
        : (hit(6), !action + found->value);
}
int main(void)
{
    for (int i = zero; i < 7; i++)
        check(i);
}
""",
    "operands.cpp": """\
struct Pair { int first, second; };
int few[2], many[2];
template <class T> __attribute__((noinline)) void constrained(T n) requires requires { n + 1; }
{
    if (n > 100)
        hit(1);
}
__attribute__((noinline)) void check(int x, int y, Pair *pair, int Pair::*member)
{
    auto [first, second] = x > 100 ? (hit(2), *pair) : Pair{ x, y };
    if (first > 1 && pair->*member > second)
        hit(3);
    if (x<y && zero>-1)
        hit(4);
    static const int level = x > 100 ? (hit(5), 1) : (hit(6), 2);
    for (int each : x > 100 ? many : few)
        hit(each + level);
}
int main()
{
    Pair pair = { 1, 9 };
    for (int i = zero; i < 7; i++) {
        check(i, zero + 2, &pair, &Pair::second);
        constrained(i);
    }
}
""",
    "threaded.cpp": """\
struct Point {
    int x, y;
    bool empty() const { return x == 0; }
    bool valid() const { return !empty(); }
};
__attribute__((noinline)) void check(Point &point)
{
    if (point.empty())
        hit(1);
    if (!point.valid() || !point.y)
        hit(2);
}
int main()
{
    for (int i = zero + 1; i < 6; i++) {
        Point point{ i, 1 };
        check(point);
    }
}
""",
}


def write(folder, name, text):
    (folder / name).write_text(PRELUDE + text)
    return folder / name


def outcomes_of(file):
    """From a line and a column to the pairs of outcomes there, in the order of their ordinals."""
    found = {}
    for branch in file["branches"]:
        found.setdefault((branch["line"], branch["column"]), []).append(
            tuple(count_of(branch, key, f"{key}_at_least") for key in ("true", "false")))
    return found


def agrees(ours, theirs):
    return ours == UNKNOWN or bool(ours) == bool(theirs)


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_contradicts_clang_and_no_branch_is_missing(tmp_path, name):
    source = write(tmp_path, name, PROGRAMS[name])
    reference = instrumented_run(tmp_path, source)
    clangs, conditions = read_view(*reference, source), conditions_as_written(*reference, source)
    for compiler, level in ((c, o) for c in ("gcc", "clang") for o in ("-O0", "-O2")):
        found = report(trace(build(tmp_path / f"{compiler}{level}", source, compiler, level)))
        lines, file = found.lines(name), found.file(name)
        outcomes, where = outcomes_of(file), f"{compiler} {level}"

        assert not [function for function in file["functions"] if function.get("from_line_table")]
        assert not [line for line, count in clangs.lines.items()
                    if not agrees(lines.get(line, UNKNOWN), count)], where
        for line, text in enumerate(source.read_text().split("\n"), 1):
            if level == "-O0" and text.lstrip().startswith("hit("):
                assert lines[line] == clangs.lines[line], (where, text)
        for region in file["regions"]:
            span = tuple(region[key] for key in ("line", "column", "end_line", "end_column"))
            assert span not in clangs.regions or agrees(count_of(region), clangs.regions[span])
        for place, theirs in conditions.items():
            assert len(outcomes.get(place, [])) == len(theirs), (where, place)
            for own, other in zip(outcomes[place], theirs):
                assert all(map(agrees, own, other)), (where, place)


def test_operands_that_gxx_gives_each_others_positions_are_not_swapped(tmp_path):
    source = write(tmp_path, "map.cpp", """\
#include <map>
#include <string>
__attribute__((noinline)) void check(std::map<std::string, int> &map, int n)
{
    if (map.count("a") && map["a"] > n)
        hit(2);
    if (map.find("b") == map.end() ||
        map.at("b") != 3)
        hit(1);
    if (map.find("c") != map.end())
        hit(3);
}
int main()
{
    std::map<std::string, int> map{ { "a", 1 } };
    for (int i = zero; i < 5; i++)
        check(map, i);
}
""")
    found = report(trace(build(tmp_path / "plain", source, "gcc", "-O2")))
    [second] = outcomes_of(found.file(source.name))[line_of(source, "map.at"), 9]
    assert set(second) <= {0, UNKNOWN}
    assert found.lines(source.name)[line_of(source, "hit(1)")] == 5


def test_a_continue_under_an_unknown_macro_may_belong_to_the_outer_loop(tmp_path):
    source = write(tmp_path, "unknown.c", """\
int main(void)
{
    for (int i = zero; i < 4; i++) {
        SECTION {
            if (i < 10)
                continue;
        }
        hit(1);
    }
}
""")
    lines = report(trace(build(tmp_path / "plain", source, "gcc", "-DSECTION="))).lines(source.name)
    assert [lines[line_of(source, text)] for text in ("continue", "hit(1)")] == [4, 0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_asm_goto_may_fall_through(tmp_path, compiler):
    source = write(tmp_path, "jump.c", """\
int main(void)
{
    for (int i = zero; i < 7; i++) {
        asm goto("cmp $3, %0; jge %l1" : : "r"(i) : "cc" : large);
        hit(1);
        continue;
large:
        hit(2);
    }
}
""")
    lines = report(trace(build(tmp_path / "plain", source, compiler))).lines(source.name)
    assert [lines[line_of(source, text)] for text in ("hit(1)", "hit(2)")] == [3, 4]


def test_a_condition_that_does_not_parse_is_not_passed_over_in_silence(tmp_path):
    source = write(tmp_path, "hidden.c", """\
int main(void)
{
    zero
        ? hit(1)
        OTHERWISE hit(2);
}
""")
    found = report(trace(build(tmp_path / "plain", source, "clang", "-DOTHERWISE=:")))
    assert found.lines(source.name)[line_of(source, "hit(1)")] == 0
    assert [function["name"] for function in found.file(source.name)["functions"]
            if function.get("from_line_table")] == ["main"]


def test_a_test_of_a_range_is_not_that_of_one_bound(tmp_path):
    source = write(tmp_path, "range.c", """\
static int clamp(int n)
{
    if (n > 100)
        return -1;
    if (n > 2)
        hit(1);
    return n;
}
int main(void)
{
    for (volatile int i = 0; i < 7; i++)
        clamp(i);
}
""")
    lines = report(trace(build(tmp_path / "plain", source, "clang", "-O2"))).lines(source.name)
    assert lines[line_of(source, "return -1")] in (0, UNKNOWN)
    assert lines[line_of(source, "hit(1)")] == 4


@pytest.mark.parametrize("flags", ["-O2", "-Os", "-O2 -fno-inline"])
def test_exported_twins_take_no_credit_for_each_other(tmp_path, flags):
    """gcc makes the second a wrapper, and has its callers run the first."""
    body = """(int n)
{
    if (n > 4)
        hit(1);
    else
        hit(2);
    return 0;
}
"""
    source = write(tmp_path, "twins.c", f"""int first{body}int second{body}\
int main(void)
{{
    for (int i = zero; i < 7; i++)
        second(i);
}}
""")
    counts = trace(build(tmp_path / "plain", source, "gcc", *flags.split()))
    found = report(counts)
    lines, functions = found.lines(source.name), found.functions(source.name)
    first, second = (line_of(source, f"int {name}") for name in ("first", "second"))
    assert {lines[first + 3], lines[first + 5], functions["first"]} <= {0, UNKNOWN}
    assert lines[second + 3] in (2, UNKNOWN) and lines[second + 5] in (5, UNKNOWN)
    assert functions["second"] in (7, UNKNOWN) and functions["hit"] == 7
    assert "cannot tell which of them ran" in found.warnings
    assert "was folded" in ptcov("explain", f"twins.c:{second + 3}", counts).stdout
    source.unlink()
    unparsed = report(counts).functions(source.name)
    assert unparsed["second"] in (7, UNKNOWN)
    assert "no-inline" not in flags or unparsed["first"] in (0, UNKNOWN)


def test_an_imported_assertion_lines_up_with_a_traced_one(tmp_path):
    source = write(tmp_path, "asserts.c", """\
#include <assert.h>
int main(void)
{
    assert(zero > 10 || zero == 0);
}
""")
    imported, merged = tmp_path / "imported.counts", tmp_path / "merged.counts"
    ptcov("import", "-o", imported, *instrumented_run(tmp_path, source))
    ptcov("merge", "-o", merged, imported, trace(build(tmp_path / "plain", source, "clang")))
    [alone], [both] = (outcomes_of(report(counts).file(source.name)).values()
                       for counts in (imported, merged))
    assert len(both) == len(alone) and both[2:] == [(0, 2), (2, 0)]
