"""merge, report, export, who-covers, select, diff and bundle, on one small recorded program."""
import json
import os
import pty
import re
import shutil
import struct
import subprocess
from types import SimpleNamespace

import pytest
from harness import (PROGRAMS, PTCOV, Recording, compile_program, exported, ptcov, read_to_end,
                     record, run)

SOURCE = PROGRAMS / "workflow/till.c"
ORDERS = {"large": "lll", "small": "ss", "refund": "r", "both": "ls"}


def line_of(word):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if f"/* {word} */" in text)


def counted(folder, name, *command, flags=(), decoding=()):
    recording = record(folder / f"{name}.data", *command, flags=flags)
    ptcov(recording.path, "--counts-only", "-o", folder / name, *decoding)
    return folder / f"{name}.counts"


def as_json(*arguments, **options):
    return json.loads(ptcov("export", "--format", "json", *arguments, **options).stdout)


def line_counts(*arguments, **options):
    return {entry["line"]: entry["count"]
            for entry in as_json(*arguments, **options)["files"][0]["lines"]}


@pytest.fixture(scope="module")
def till(tmp_path_factory):
    folder = tmp_path_factory.mktemp("till")
    program = compile_program(folder / "till", SOURCE, "-no-pie")
    runs = {label: counted(folder, label, program, orders, decoding=["--label", label])
            for label, orders in ORDERS.items()}
    ptcov("merge", "-o", folder / "all.counts", *runs.values())
    return SimpleNamespace(folder=folder, program=program, runs=runs, all=folder / "all.counts")


@pytest.fixture(scope="module")
def gcov(tmp_path_factory):
    """gcov's view of the same four runs."""
    folder = tmp_path_factory.mktemp("gcov")
    program = compile_program(folder / "till", "--coverage", SOURCE)
    for orders in ORDERS.values():
        run(program, orders)
    seen = json.loads(run("gcov", "-jtb", folder / "till.gcda").stdout)["files"][0]
    # gcov counts a function's heading. We count from its opening brace, as clang does.
    headings = {function["start_line"] for function in seen["functions"]}
    return {**seen, "lines": [line for line in seen["lines"]
                              if line["line_number"] not in headings]}


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    program = compile_program(folder / "names", "workflow/names.cpp", compiler="g++")
    return [counted(folder, label, program, *arguments, decoding=["--label", label])
            for label, arguments in (("int", ""), ("long", "1"))]


def write_patch(path, *hunks, name="workflow/till.c"):
    path.write_text(f"--- a/{name}\n+++ b/{name}\n" + "".join(hunks))
    return path


def replacing(line):
    return f"@@ -{line} +{line} @@\n-old\n+{SOURCE.read_text().splitlines()[line - 1]}\n"


def test_merge_is_the_sum_in_any_order(till, tmp_path):
    ptcov("merge", "-o", tmp_path / "back.counts", *reversed(till.runs.values()))
    assert (tmp_path / "back.counts").read_bytes() == till.all.read_bytes()
    for table in ("insns", "branches"):
        expected = {}
        for label in ORDERS:
            for key, numbers in Recording(till.folder / f"{label}.data").tally(table).items():
                expected[key] = tuple(map(sum, zip(numbers, expected.get(key, (0, 0)))))
        assert exported(till.all, table) == expected


def test_two_builds_add_up_by_line(till, tmp_path):
    program = compile_program(tmp_path / "till", SOURCE, "-fstack-protector-all")
    other = counted(tmp_path, "other", program, "l")
    assert line_counts(till.runs["large"], other)[line_of("large")] == 4


def test_a_function_that_moved_has_two_names_in_lcov(tmp_path):
    source, runs = tmp_path / "moved.c", []
    for blank_lines in (0, 5):
        source.write_text("\n" * blank_lines + "int main(void) { return 0; }\n")
        program = compile_program(tmp_path / f"build{blank_lines}", source)
        runs.append(counted(tmp_path, program.name, program))
    assert "FN:1,main\nFN:6,main@6\n" in ptcov("export", "-f", "lcov", *runs).stdout


def test_llvm_profdata_merge_agrees(till, tmp_path):
    for name, counts in [*till.runs.items(), ("all", till.all)]:
        ptcov("export", "--format", "llvm", "-o", tmp_path / name, counts)
    ptcov("export", "--format", "proftext", "-o", tmp_path / "all.proftext", till.all)

    def through_llvm(*profiles):
        run("llvm-profdata-14", "merge", "-o", "sum.profdata", *profiles, cwd=tmp_path)
        return run("llvm-cov-14", "export", "-format=lcov", "all.covmap",
                   "-instr-profile=sum.profdata", cwd=tmp_path).stdout

    summed = through_llvm(*(f"{label}.profdata" for label in ORDERS))
    assert f"DA:{line_of('large')},4\n" in summed
    assert summed == through_llvm("all.profdata") == through_llvm("all.proftext")


def test_shards_missing_twice_and_in_stages(till, tmp_path):
    def shard(index, total=3):
        ptcov(till.folder / "both.data", "--counts-only", "--label", "both", "--shard",
              f"{index}/{total}", "-o", tmp_path / f"{index}-{total}")
        return tmp_path / f"{index}-{total}.counts"

    one, two, three = map(shard, (1, 2, 3))
    part, whole = tmp_path / "part.counts", tmp_path / "whole.counts"
    assert "Missing: shard 2 of 3" in ptcov("merge", "-o", part, three, one).stderr
    assert "Missing: shard 2 of 3" in ptcov("report", part).stdout
    assert "shard 3/3 is given twice" in ptcov("merge", "-o", whole, part, two, three,
                                               status=1).stderr
    assert "both 2 and 3 shards" in ptcov("merge", "-o", whole, one, shard(2, 2), status=1).stderr
    assert not whole.exists()
    assert ptcov("merge", "-o", whole, two, part).stderr == ""
    assert whole.read_bytes() == till.runs["both"].read_bytes()


def statement_counts(gcov):
    """gcov also counts the line that names a function. As clang does, we start at its brace."""
    heads = {function["start_line"] for function in gcov["functions"]}
    return {line["line_number"]: line["count"] for line in gcov["lines"]
            if line["line_number"] not in heads}


def test_json_and_lcov_agree_with_gcov(till, gcov):
    expected = statement_counts(gcov)
    ours = as_json(till.all)["files"][0]
    assert expected.items() <= {(line["line"], line["count"]) for line in ours["lines"]}
    assert {f["name"]: f["count"] for f in ours["functions"]} == {
        f["name"]: f["execution_count"] for f in gcov["functions"]}
    assert {b["line"]: sorted([b["true"], b["false"]]) for b in ours["branches"]} == {
        line["line_number"]: sorted(b["count"] for b in line["branches"])
        for line in gcov["lines"] if line["branches"]}

    for name, tests in ("lcov", [""]), ("lcov-per-test", sorted(ORDERS)):
        lcov = ptcov("export", "--format", name, till.all).stdout
        assert re.findall("^TN:(.*)", lcov, re.M) == tests
        for line, count in expected.items():
            assert sum(map(int, re.findall(f"^DA:{line},(.*)", lcov, re.M))) == count


def test_diff_cover_reads_our_cobertura(till, gcov, tmp_path):
    (tmp_path / "src").mkdir()
    shutil.copy(SOURCE, tmp_path / "src")
    ptcov("export", "-f", "cobertura", till.all, "--path-map", f"{SOURCE.parent}={tmp_path}/src",
          "-o", tmp_path / "ours.xml")
    run("sh", "-ec", "git init -qb main; git -c user.name=t -c user.email=t@example.org commit "
        "-qm start --allow-empty; git add src; "
        "diff-cover ours.xml --compare-branch main --json-report json", cwd=tmp_path)
    seen = json.loads((tmp_path / "json").read_text())["src_stats"]["src/till.c"]
    expected = statement_counts(gcov)
    missed = {line for line, count in expected.items() if not count}
    assert set(seen["violation_lines"]) & expected.keys() == missed != set()


def test_drcov_blocks_are_the_instructions_that_ran(till, tmp_path):
    ptcov("export", "--format", "drcov", "-o", tmp_path / "log", till.runs["both"])
    head, count, table = re.split(rb"BB Table: (\d+) bbs\n", (tmp_path / "log").read_bytes(), 1)
    module = int(re.search(rb"^ *(\d+), .*/till$", head, re.M)[1])
    blocks = list(struct.iter_unpack("<IHH", table))
    base = int(re.search(r"LOAD +\S+ (\S+)", run("readelf", "-lW", till.program).stdout)[1], 16)
    inside = {base + start + offset for start, size, owner in blocks if owner == module
              for offset in range(size)}
    starts = {int(address, 16) for address in
              re.findall(r"^ +(\w+):\t.*\t", run("objdump", "-d", till.program).stdout, re.M)}
    tally = Recording(till.folder / "both.data").tally("insns")
    assert len(blocks) == int(count)
    assert inside & starts == {address for path, address in tally if path == str(till.program)}


def test_report_names_missed_ranges(till):
    row = re.search(r"^till\.c .*", ptcov("report", till.runs["large"]).stdout, re.M)[0]
    # discount's second return; refund and audit as one range; two calls in main.
    assert "2/4  50.0%" in row
    functions = f"{line_of('fee') - 1}-{line_of('unused') + 2}"
    assert row.endswith(f"   {line_of('small')}, {functions}, 33, 35")


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": "1"}, False),
                                                 ({"NO_COLOR": ""}, True)])
def test_colour_on_a_terminal(till, variables, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([PTCOV, "report", till.all], stdout=theirs, check=True,
                   env={"TERM": "xterm", **variables})
    assert (b"\033[33m" in read_to_end(ours, theirs)) == coloured


@pytest.mark.parametrize("flags, status, message", [
    ("--fail-under-functions 75", 0, ""),
    ("--fail-under-functions 75.01", 3, "total: 75.0% of functions ran (3 of 4)"),
    ("--fail-under-branches 100%", 0, ""),
    ("--fail-under-lines 100 --per-file", 3, "till.c: "),
    ("--fail-under-lines 0 --include nothing", 1, "--include"),
    ("--fail-under-lines 101", 2, "not a percentage"),
    ("--fail-under-lines nan", 2, "not a percentage"),
    ("--per-file", 2, "needs a threshold"),
    ("--allow-empty-patch", 2, "needs --patch"),
    ("--format lcov", 2, "'export'"),
    ("--color red", 2, "not auto"),
])
def test_thresholds_and_usage(till, flags, status, message):
    assert message in ptcov("report", till.all, *flags.split(), status=status).stderr


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"),
                                               ("utf-16", "\r\n")])
def test_patch_keeps_added_lines(till, tmp_path, encoding, newline):
    patch = write_patch(tmp_path / "p", replacing(line_of("large")), replacing(line_of("unused")))
    patch.write_bytes(patch.read_text().replace("\n", newline).encode(encoding))
    assert line_counts(till.all, "--patch", patch) == {line_of("large"): 4, line_of("unused"): 0}
    ptcov("report", till.all, "--patch", patch, "--fail-under-lines", "51", status=3)


def test_patch_restricts_llvm_covs_files(till, tmp_path):
    patch = write_patch(tmp_path / "p", replacing(line_of("large")), replacing(line_of("unused")))
    ptcov("export", "--format=llvm", till.all, f"--patch={patch}", "-o", "one", cwd=tmp_path)
    summary = ptcov(till.all, "--patch", patch, "-o", "two", cwd=tmp_path).stdout
    assert "Covered 1 of 2 lines" in summary
    for prefix in ("one", "two"):
        shown = run("llvm-cov-14", "export", "-format=lcov", f"{prefix}.covmap",
                    f"-instr-profile={prefix}.profdata", cwd=tmp_path).stdout
        assert re.findall("^DA:(.*)", shown, re.M) == [f"{line_of('large')},4",
                                                       f"{line_of('unused')},0"]
    assert (tmp_path / "two.counts").read_bytes() == till.all.read_bytes()


def test_a_patch_of_another_version_is_noticed(till, tmp_path):
    line = line_of("large")
    fitting = write_patch(tmp_path / "p", replacing(line))
    assert "Warning" not in ptcov("report", till.all, "--patch", fitting).stdout
    for start, named in ((line + 1, line + 1), (999, 999)):
        moved = write_patch(tmp_path / "p", replacing(line).replace(f"+{line} @", f"+{start} @"))
        report = ptcov("report", till.all, "--patch", moved, status=None).stdout
        assert f"Warning: workflow/till.c:{named}: the source differs" in report


def test_a_patch_that_differs_by_one_sign_is_noticed(till, tmp_path):
    patch = write_patch(tmp_path / "p", replacing(line_of("large")).replace(";", "!;"))
    assert "the source differs" in ptcov("report", till.all, "--patch", patch).stdout


def test_a_build_from_before_the_patch_is_noticed(till, tmp_path):
    edited = shutil.copy(SOURCE, tmp_path)
    os.utime(edited, (0, till.program.stat().st_mtime + 1))
    patch = write_patch(tmp_path / "p", replacing(line_of("large")), name="till.c")
    report = ptcov("report", till.all, "--patch", patch, "--path-map",
                   f"{SOURCE.parent}={tmp_path}").stdout
    assert f"Warning: {edited}: newer than the binary" in report


def test_a_changed_source_that_no_test_links_is_named(till, tmp_path):
    patch = "".join(write_patch(tmp_path / "p", replacing(line_of("large")), name=name).read_text()
                    for name in ("workflow\\till.c", "README", "new.c"))
    message = "new.c: changed by the patch but not counted"
    report = ptcov("report", till.all, "--patch", "-", "-f", "markdown", input=patch).stdout
    assert f"- Warning: {message}" in report and "**1/1 100.0%**" in report
    assert message in ptcov("export", "-f", "lcov", till.all, "--patch=-", input=patch).stderr


def test_an_empty_patch_passes_only_on_request(till, tmp_path):
    patch = write_patch(tmp_path / "p", replacing(1), name="README").read_text()
    command = ["report", till.all, "--patch", "-"]
    assert "no source file" in ptcov(*command, input=patch, status=1).stderr
    assert "0 of 0" in ptcov(*command, "--fail-under-lines", "0", input=patch, status=3).stderr
    ptcov(*command, "--fail-under-lines", "90", "--allow-empty-patch", input=patch)
    assert "Warning: the diff is empty" in ptcov(*command, "--allow-empty-patch", input="").stdout
    comment = write_patch(tmp_path / "p", replacing(2))
    assert "adds no line" in ptcov("export", "-f", "lcov", till.all, "--patch", comment,
                                   status=1).stderr


@pytest.mark.parametrize("place, labels", [
    (f"till.c:{line_of('large')}", "both large"), (f"{SOURCE}:{line_of('small')}", "both small"),
    (f"till.c:{line_of('small')}:2:", "both small"),
    ("refund", "refund"), ("main", "both large refund small"), ("audit", "")])
def test_who_covers(till, place, labels):
    assert ptcov("who-covers", place, till.all).stdout.split() == labels.split()


@pytest.mark.parametrize("place, labels", [
    ("shop::Box<int>::operator<", "int"), ("Box::operator<", "int"), ("Box<long>::Box", "long"),
    ("shop::Box::Box", "int long"), ("get", "long"), ("shop::name", "long"),
    ("price", "int long"), ("price(int)", "int"), ("shop::price(char const*)", "long"),
    ("_ZN4shop5priceEi", "int")])
def test_who_covers_takes_names_as_people_write_them(names, place, labels):
    assert ptcov("who-covers", place, *names).stdout.split() == labels.split()


def test_diff_demangles(names):
    assert ": function shop::Box<long>::get() const, 1 time\n" in ptcov("diff", *names).stdout


def test_report_lcov_and_llvm_cov_agree_on_totals(names, tmp_path):
    """With instances of a template, and a lambda that never runs in a function that does."""
    row = re.search("^Total.*", ptcov("report", *names).stdout, re.M)[0]
    totals = re.findall(r"(\d+)/(\d+)", row)
    assert totals[1] == ("8", "9")
    assert not ptcov("export", "-f", "lcov", *names, "-o", tmp_path / "info").stderr
    summary = run("lcov", "--summary", tmp_path / "info", "--rc", "lcov_branch_coverage=1").stdout
    assert re.findall(r"\((\d+) of (\d+)", summary) == totals
    ptcov(*names, cwd=tmp_path)
    shown = json.loads(run("llvm-cov-14", "export", "ptcov.covmap", "-instr-profile=ptcov.profdata",
                           cwd=tmp_path).stdout)["data"][0]["totals"]
    assert [(str(shown[kind]["covered"]), str(shown[kind]["count"]))
            for kind in ("lines", "functions", "branches")] == totals


@pytest.mark.parametrize("place, message", [
    ("till.c:2", "the next with code is"), ("till.c:999", "on or after"),
    ("ill.c:5", "no such source file"), ("refun", "no such function")])
def test_who_covers_refuses_a_place_without_code(till, place, message):
    assert message in ptcov("who-covers", place, till.all, status=1).stderr


def test_every_command_reads_operands_like_the_main_job(till, tmp_path):
    recording = till.folder / "large.data"
    with open(recording, "rb") as piped:
        assert line_counts("-", "-j1", stdin=piped)[line_of("large")] == 3
    ptcov("merge", recording, "--search-dir", tmp_path, "-o", tmp_path / "sum")
    assert exported(tmp_path / "sum", "insns") == Recording(recording).tally("insns")
    assert "ptcov.counts: No such file" in ptcov("report", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("flags, message", [("--symfs=nowhere", "nowhere: not a folder"),
                                            ("--include=till.c", "do not apply to the insns")])
def test_an_option_without_effect_is_warned_of(till, flags, message):
    assert message in ptcov("export", "-f", "insns", till.all, flags).stderr


def test_split_by_thread_and_ptwrite(tmp_path):
    program = compile_program(tmp_path / "parts", "workflow/parts.c", "-static", "-pthread")
    recording = record(tmp_path / "perf.data", program, engine="ptrace",
                       flags=["-e", "intel_pt/ptw/u"])

    def who_covers(split, *functions):
        ptcov(recording.path, "--counts-only", "--label", "run", "--split-by", split, cwd=tmp_path)
        assert exported(tmp_path / "ptcov.counts", "insns") == recording.tally("insns")
        return [ptcov("who-covers", name, cwd=tmp_path).stdout.split() for name in functions]

    assert who_covers("ptwrite", "first", "shared") == [["run/0x1"], ["run/0x2", "run/0x3"]]
    [main], [worker], both = who_covers("thread", "first", "worker", "shared")
    assert both == sorted([main, worker]) and re.fullmatch(r"run/parts-\d+", worker)


def test_select_minimal(till):
    assert ptcov("select", "--minimal", till.all).stdout.split() == ["both", "refund"]


def test_diff(till):
    output = ptcov("diff", till.runs["large"], till.runs["refund"]).stdout
    first, second = output.replace(f"{SOURCE}:", "").split("\n\n")
    assert ": function discount, 3 times\n" in first and "discount" not in second
    assert f"\n{line_of('large')}: line, 3 times\n" in first
    assert re.search(rf"\n{line_of('test')}:\d+: branch true, 3 times\n", first)
    assert f"\n{line_of('fee')}: line, 1 time\n" in second
    assert "function main" not in output
    assert ptcov("diff", till.all, till.all).stdout.count("lines: 0, branch directions: 0") == 2


def test_diff_of_an_attached_run_says_so(till, tmp_path):
    attached = counted(tmp_path, "late", till.program, "r", flags=["--set", "attach-after=1000"])
    only_attached = ptcov("diff", till.runs["large"], attached).stdout.split("\n\n")[1]
    assert "function refund, 1 time" in only_attached and "start-up was not seen" in only_attached


@pytest.mark.parametrize("command", ["merge", "report", "bundle", "export -f json"])
def test_an_output_never_replaces_an_input(till, tmp_path, command):
    counts = shutil.copy(till.all, tmp_path)
    assert "overwrite an input" in ptcov(*command.split(), counts, "-o", counts, status=2).stderr
    assert open(counts, "rb").read() == till.all.read_bytes()


@pytest.mark.parametrize("command", ["report", "export -f lcov"])
def test_an_output_never_replaces_a_source(till, tmp_path, command):
    source = shutil.copy(SOURCE, tmp_path)
    result = ptcov(*command.split(), till.all, "--path-map", f"{SOURCE.parent}={tmp_path}",
                   "-o", source, status=2)
    assert "overwrite an input" in result.stderr and open(source).read() == SOURCE.read_text()


@pytest.fixture
def gone(tmp_path):
    """The recording and the counts of a program that has been deleted."""
    program = compile_program(tmp_path / "gone", SOURCE, "-O1")
    counts = counted(tmp_path, "gone", program, "l", flags=["-N"])
    program.unlink()
    return counts


def test_a_report_names_the_binary_that_it_lacks(till, gone):
    report = ptcov("report", till.all, gone, "-f", "markdown").stdout
    assert re.search("- Warning: .*/gone: not counted, for want of the binary", report)


def test_counts_that_cannot_be_mapped_leave_earlier_outputs_alone(till, gone, tmp_path):
    ptcov(till.all, cwd=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("ptcov.*")}
    assert "Wrote ptcov.counts.new" in ptcov("gone.data", cwd=tmp_path, status=1).stdout
    assert len(before) == 3 and all(path.read_bytes() == old for path, old in before.items())
    assert "/gone: not found" in ptcov("info", tmp_path / "ptcov.counts.new").stdout


@pytest.mark.parametrize("flags, packed", [
    ("", "run.data"), ("", "run.counts"), ("-Wl,--build-id=none", "run.data"),
    ("-gsplit-dwarf", "run.counts")])
def test_a_bundle_opens_with_nothing_else(tmp_path, flags, packed):
    there, scratch, bundle = tmp_path / "there", tmp_path / "scratch", tmp_path / "b.tar.zst"
    there.mkdir()
    scratch.mkdir()
    run("gcc", "-g", *flags.split(), "-o", "till", SOURCE, cwd=there)
    run("sh", "-c", "objcopy --only-keep-debug till till.dbg && strip till && "
        "objcopy --add-gnu-debuglink=till.dbg till", cwd=there)
    counted(there, "run", there / "till", "ll")
    ptcov("bundle", "-o", bundle, there / packed)
    ptcov("bundle", "-o", tmp_path / "again", there / packed)
    assert bundle.read_bytes() == (tmp_path / "again").read_bytes()
    shutil.rmtree(there)

    assert f"root{there}/till.dbg\n" in run("tar", "-tf", bundle).stdout
    elsewhere = {"env": {"HOME": str(scratch), "TMPDIR": str(scratch)}, "cwd": tmp_path}
    assert line_counts(bundle, **elsewhere)[line_of("large")] == 2
    ptcov(bundle, **elsewhere)
    assert f"{there}/till" in ptcov("info", bundle, **elsewhere).stdout
    assert not list(scratch.iterdir())


def test_shards_of_a_bundle_that_lacks_a_binary_add_up(gone, tmp_path):
    ptcov("bundle", "gone.data", cwd=tmp_path)
    for name, flags in ("1", ["--shard=1/2"]), ("2", ["--shard=2/2"]), ("whole", []):
        ptcov("ptcov.tar.zst", "--counts-only", "-o", name, *flags, cwd=tmp_path)
    assert "tried the bundle, " in ptcov("merge", "-o", "sum", "1.counts", "2.counts",
                                         cwd=tmp_path).stderr
    assert (tmp_path / "sum").read_bytes() == (tmp_path / "whole.counts").read_bytes()


def test_a_pipe_is_bundled_as_its_counts(till, tmp_path):
    recording = Recording(till.folder / "large.data")
    with open(recording.path, "rb") as piped:
        assert "its counts instead" in ptcov("bundle", "-", stdin=piped, cwd=tmp_path).stderr
    assert exported(tmp_path / "ptcov.tar.zst", "insns") == recording.tally("insns")


def test_another_tools_file_is_sent_to_import(tmp_path):
    (tmp_path / "a.info").write_text("SF:/a.c\nDA:1,1\nend_of_record\n")
    assert "'ptcov-perf import'" in ptcov("report", tmp_path / "a.info", status=1).stderr
