"""At -O0, llvm-cov shows the same for a traced build as for clang's instrumented one."""
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from clang_reference import View, build, instrumented_run, read_view
from harness import ptcov, record
from llvm_tools import NEWEST, VERSIONS, cov
from source_support import SOURCES, UNKNOWN, build_and_trace, count_of, line_of, report, trace

C, CXX = SOURCES / "conditions.c", SOURCES / "conditions.cpp"
RED = "\x1b[0;41m"


@dataclass
class Pair:
    source: Path
    compiler: str
    counts: Path
    our_files: tuple
    clangs_files: tuple
    ours: View
    clangs: View

    def marked(self, *marks):
        return {number for number, text in enumerate(self.source.read_text().split("\n"), 1)
                if any(mark in text for mark in marks)}

    @property
    def jumpless(self):
        return self.marked(f"jumpless with {self.compiler}")


@pytest.fixture(scope="module")
def pair_of(tmp_path_factory):
    references, pairs = {}, {}

    def make(source, compiler):
        folder = tmp_path_factory.mktemp("conditions")
        if source not in references:
            references[source] = instrumented_run(folder, source)
        if (source, compiler) not in pairs:
            recording = record(folder / "perf.data", build(folder / "plain", source, compiler))
            ptcov(recording.path, "-o", folder / "ours")
            ours = folder / "ours.covmap", folder / "ours.profdata"
            pairs[source, compiler] = Pair(source, compiler, recording.path, ours,
                                           references[source], read_view(*ours, source),
                                           read_view(*references[source], source))
        return pairs[source, compiler]

    return make


@pytest.fixture(params=[(source, compiler) for source in (C, CXX) for compiler in ("gcc", "clang")],
                ids=lambda param: f"{param[0].name}-{param[1]}")
def pair(request, pair_of):
    return pair_of(*request.param)


@pytest.fixture(params=["gcc", "clang"])
def c_pair(request, pair_of):
    return pair_of(C, request.param)


def outside(items, lines):
    return {span: value for span, value in items.items() if span[0] not in lines}


def test_lines(pair):
    # Clang also counts the lines of a macro's definition, and an #endif.
    left_out = pair.marked("#define", "#endif") | pair.marked("case ") & pair.jumpless
    assert len(pair.ours.lines) > 70
    assert ({line: count for line, count in pair.ours.lines.items() if line not in left_out}
            == {line: count for line, count in pair.clangs.lines.items() if line not in left_out})


def test_regions(pair):
    # Clang's regions begin inside a macro, or cover only the value of a member's initialiser.
    left_out = pair.jumpless | pair.marked("/* macro */", "// initialiser")
    assert len(pair.ours.regions) > 50
    assert outside(pair.ours.regions, left_out) == outside(pair.clangs.regions, left_out)


def test_branches(pair):
    left_out = pair.jumpless | pair.marked("/* macro */")
    assert len(pair.ours.branches) > 10
    assert outside(pair.ours.branches, left_out) == outside(pair.clangs.branches, left_out)


def test_branches_as_llvm_cov_shows_them(c_pair):
    def shown(files):
        text = cov(NEWEST, "show", *files, "--show-branches=count")
        left_out = c_pair.jumpless | c_pair.marked("/* macro */", "#define")
        return sorted(row for row, line in re.findall(r"(Branch \((\d+):.*True.*)", text)
                      if int(line) not in left_out)

    assert shown(c_pair.our_files) == shown(c_pair.clangs_files) != []


def test_conditions_in_a_macro_count_at_its_use(c_pair):
    def on_line(view, text):
        return sorted(pair for span, pairs in view.branches.items() for pair in pairs
                      if span[0] == line_of(C, text))

    for text in ("RETURN_IF_NEGATIVE(n - 2)", "if (IS_DIGIT", "LIMIT > 2"):
        assert on_line(c_pair.ours, text) == [pair for pair in on_line(c_pair.clangs, text)
                                              if any(pair)] != []
    # The C library spells assert() with a second condition, which only serves a warning.
    assert on_line(c_pair.ours, "assert(n") == [(7, 0)]


def test_what_leaves_no_jump_cannot_be_told(c_pair):
    found = report(c_pair.counts)
    for line in c_pair.jumpless:
        ours = sorted(found.branches(C.name, line), key=lambda branch: branch["column"])
        clangs = sorted(item for item in c_pair.clangs.branches.items() if item[0][0] == line)
        assert [branch["column"] for branch in ours] == [span[1] for span, _ in clangs]
        assert count_of(ours[-1], "true", "true_at_least") == UNKNOWN
        for branch, (_, [true_counts]) in zip(ours, clangs):
            for key, count in zip(("true", "false"), true_counts):
                assert branch[key] == count or branch[f"{key}_at_least"] and branch[key] < count
    assert found.lines(C.name)[line_of(C, "case 1: /* jumpless")] == UNKNOWN


@pytest.mark.parametrize("version", VERSIONS)
def test_untested_arms_are_coloured_and_what_is_not_code_has_no_count(c_pair, version):
    rows = cov(version, "show", *c_pair.our_files, "--use-color").split("\n")

    def row_of(text):
        [row] = [row for row in rows if row.startswith(f"{line_of(C, text):5}|")]
        return row

    for text, untested in [("one-line if", "note(2)"), ("one-line choice", "note(1)")]:
        assert re.findall(f"{re.escape(RED)}([^\x1b]+)", row_of(text)) == [untested]
    for text in ("a comment on its own line", "/* inactive */", "/* inactive too */"):
        assert not row_of(text).split("|")[1].strip() and RED not in row_of(text)


def test_gxx_puts_both_arms_of_a_choice_at_its_end(tmp_path):
    source = tmp_path / "choice.cpp"
    source.write_text("struct box { int n; box(int n) : n(n) {} box(const box &b) : n(b.n) {} };\n"
                      "box pick(bool is, box own) { return is ? own : box(9); }\n"
                      "const box &held(const box *p, const box &own) { return p ? *p : own; }\n"
                      "int main() { return pick(true, 0).n + held(nullptr, 0).n; }\n")
    found = report(build_and_trace(tmp_path, source, compiler="g++"))
    assert [(branch["true"], branch["false"]) for line in (2, 3)
            for branch in found.branches("choice.cpp", line)] == [(1, 0), (0, 1)]


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_no_branch_is_lost_without_columns(tmp_path, compiler):
    places = [{(branch["line"], branch["column"]) for branch in
               report(build_and_trace(tmp_path, C, flag, compiler=compiler))
               .file(C.name)["branches"]}
              for flag in ("-gcolumn-info", "-gno-column-info")]
    assert places[0] and places[0] <= places[1]


def test_a_variable_that_is_named_like_a_type_has_branches(tmp_path):
    source = tmp_path / "named.c"
    source.write_text("int main(int max_t, char **argv) {\n"
                      "    if (max_t > 1) return 1;\n"
                      "    if (max_t) return 0;\n"
                      "}\n")
    branches = report(build_and_trace(tmp_path, source)).file("named.c")["branches"]
    assert [(branch["true"], branch["false"]) for branch in branches] == [(0, 1), (1, 0)]


HINTED = """\
#include <cassert>
#include <string>
#define unlikely(x) __builtin_expect(!!(x), 0)
enum { FIRST = 1, SECOND = 2 };
int main()
{
    int found = 0;
    for (int n = 0; n < 7; n++) {
        assert(n < 3 || found >= 0);
        if (unlikely(n > 1 && n != 4))
            found++;
        if ((n & FIRST) && (n & SECOND) == 0)
            found++;
        if (n > 4 && std::string(n, 'x').size() == 6)
            found++;
    }
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hints_masks_and_temporaries_have_clangs_branches(tmp_path, compiler):
    source = tmp_path / "hinted.cpp"
    source.write_text(HINTED)
    clangs = read_view(*instrumented_run(tmp_path, source), source).branches
    found = report(trace(build(tmp_path / "plain", source, compiler)))
    for part in ("assert(n", "if (unlikely", "n & FIRST", "std::string("):
        line = line_of(source, part)
        ours = sorted((branch["true"], branch["false"])
                      for branch in found.branches(source.name, line))
        theirs = sorted(pair for span in clangs if span[0] == line for pair in clangs[span])
        # Around a temporary with a destructor, clang also counts the whole. That takes types.
        assert ours == [pair for pair in theirs if "string" not in part or pair != (1, 6)], part


MEMBERS = """\
#include <new>
#include <string>
volatile int sink;
struct Base {
    Base() = default;
    virtual ~Base() = default;
};
struct Item : Base {
    std::string name;
    int size;
    Item(int n)
        : name(n > 1 ? std::string("many") + "!" : std::string()),
          size(n && sink ? ++sink
                         : --sink)
    {
    }
};
alignas(Item) char room[sizeof(Item)];
int main()
{
    for (int n = 0; n < 5; n++) {
        new (room)
            Item(n);
        for (int k = 0; k < sink - 9;
             k++)
            sink = 0;
        reinterpret_cast<Item *>(room)->~Item();
    }
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_initialisers_defaults_and_continued_lines_count_as_with_clang(tmp_path, compiler):
    source = tmp_path / "members.cpp"
    source.write_text(MEMBERS)
    clangs = read_view(*instrumented_run(tmp_path, source), source)
    found = report(trace(build(tmp_path / "plain", source, compiler))).file(source.name)
    lines = {line["line"]: count_of(line) for line in found["lines"]}
    for part in "Base() = default;\n", "~Base", "Item(n);", "k++":
        line = MEMBERS[:MEMBERS.index(part)].count("\n") + 1
        assert lines[line] == clangs.lines[line] == 5, part
    assert ({(branch["line"], branch["column"]): [(branch["true"], branch["false"])]
             for branch in found["branches"]}
            == {span[:2]: pairs for span, pairs in clangs.branches.items()})
    assert not [function for function in found["functions"] if function.get("from_line_table")]
