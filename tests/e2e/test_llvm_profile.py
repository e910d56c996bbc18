"""profile show and profile merge, held against llvm-profdata."""
import re
import struct
from functools import cache

import pytest
from harness import ptcov, run
from llvm_tools import (COVERAGE, NEWEST, VERSIONS, build, fails, parse_show, profdata, programs,
                        raw_profile, shown)

needs_llvm_14 = pytest.mark.skipif(14 not in VERSIONS, reason="knows the bytes of LLVM 14's files")

KINDS = {
    "front-end": COVERAGE,
    "32-bit": [*COVERAGE, "-m32"],
    "values": ["-fprofile-generate", "-O1"],
    "32-bit values": ["-fprofile-generate", "-O1", "-m32"],
    "mcdc": [*COVERAGE, "-fcoverage-mcdc"],
    "bytes": [*COVERAGE, "-mllvm", "-enable-single-byte-coverage"],
}
SINCE = {"mcdc": 18, "bytes": 19}
CASES = [(version, kind) for version in VERSIONS for kind in KINDS
         if version >= SINCE.get(kind, 0)]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    @cache
    def make(version, kind="front-end"):
        folder = tmp_path_factory.mktemp("runs")
        binary = build(folder / "sample", version, "sample.c", "-Wl,--build-id",
                       instrument=KINDS[kind])
        return raw_profile(binary, 3), raw_profile(binary, 20)
    return make


def merged_text(*arguments):
    return ptcov("profile", "merge", "--text", *arguments).stdout


def entries(text):
    """The records of a text profile. The order of values with equal counts is left open."""
    def entry(block):
        lines = [line for line in block.splitlines() if line and line[0] != "#"]
        values = [line for line in lines if re.search(r":\d+$", line)]
        return [line if line not in values else line.rpartition(":")[2] for line in lines], \
            sorted(values)
    return [entry(block) for block in text.split("\n\n") if block.strip()]


def write(path, text):
    path.write_text(text)
    return path


def indexed_version(path):
    return struct.unpack_from("<I", path.read_bytes(), 8)[0]


def ids_of(text):
    return re.findall(r"^[0-9a-f]{16,}$", text, re.MULTILINE)


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


@pytest.mark.parametrize("version, kind", CASES)
def test_show_agrees_in_every_format(runs, tmp_path, version, kind):
    raw = runs(version, kind)[1]
    profdata(version, "merge", "-o", tmp_path / "indexed", raw)
    profdata(version, "merge", "-text", "-o", tmp_path / "text", raw)
    theirs = profdata(version, "show", "--all-functions", "--counts", "--detailed-summary", raw)
    totals = re.findall(r"^(?:Total|Maximum) .*$", theirs, re.MULTILINE)
    assert len(parse_show(theirs)) >= 4 and len(totals) == 5

    def cutoffs(text):
        return re.findall(r"^(\d+) blocks.* with count >= (\d+)", text, re.MULTILINE)

    for path in raw, tmp_path / "indexed", tmp_path / "text":
        ours = ptcov("profile", "show", "--detailed-summary", path).stdout
        assert parse_show(ours) == parse_show(theirs)
        assert set(totals) <= set(ours.splitlines())
        assert set(cutoffs(theirs)) <= set(cutoffs(ours))


@pytest.mark.parametrize("version, kind", CASES)
def test_merge_agrees(runs, tmp_path, version, kind):
    short, long = runs(version, kind)
    profdata(version, "merge", "-o", tmp_path / "indexed", short)
    profdata(version, "merge", "-text", "-o", tmp_path / "text", long)
    inputs = [short, tmp_path / "indexed", tmp_path / "text", f"--weighted-input=3,{long}"]
    # LLVM does not weigh a value that is new to a site, and its text reader copies a bitmap to
    # the functions that follow. So it gets the same runs as plain raw files.
    expected = entries(profdata(version, "merge", "-text", *[short] * 2, *[long] * 4))
    assert entries(merged_text(*inputs)) == expected
    assert ptcov("profile", "merge", "-o", tmp_path / "ours", *inputs).stderr == ""
    assert entries(profdata(version, "merge", "-text", tmp_path / "ours")) == expected
    assert entries(merged_text(tmp_path / "ours")) == expected


@pytest.mark.parametrize("version, source", programs(["templates.cpp"]))
def test_other_languages(tmp_path, version, source):
    raw = raw_profile(build(tmp_path / "program", version, source))
    assert parse_show(ptcov("profile", "show", raw).stdout) == shown(version, raw) != []
    assert merged_text(raw, raw) == profdata(version, "merge", "-text", raw, raw)


@pytest.mark.parametrize("version", VERSIONS)
def test_several_profiles_in_one_file(tmp_path, version):
    library = build(tmp_path / "library.so", version, "library.c", "-shared", "-fPIC")
    raw = raw_profile(build(tmp_path / "sample", version, "sample.c", "-Wl,--no-as-needed",
                            library), 5)
    assert raw.read_bytes().count(b"\x81rforpl\xff") == 2
    assert parse_show(ptcov("profile", "show", raw).stdout) == shown(version, raw)
    assert merged_text(raw) == profdata(version, "merge", "-text", raw)


def test_versions_mix(runs, tmp_path):
    texts = [write(tmp_path / f"{v}.txt", profdata(v, "merge", "-text", runs(v)[1]))
             for v in VERSIONS]
    inputs = [runs(version)[1] for version in VERSIONS]
    assert merged_text(*inputs) == profdata(NEWEST, "merge", "-text", *texts)
    ptcov("profile", "merge", "-o", tmp_path / "forwards", *inputs)
    ptcov("profile", "merge", "-o", tmp_path / "backwards", *reversed(inputs))
    assert (tmp_path / "forwards").read_bytes() == (tmp_path / "backwards").read_bytes()


@pytest.mark.parametrize("wanted", range(7, 15))
def test_each_indexed_version(runs, tmp_path, wanted):
    raw, out = runs(NEWEST)[1], tmp_path / "out"
    ptcov("profile", "merge", "--indexed-version", wanted, "-o", out, raw)
    assert indexed_version(out) == wanted
    ours = ptcov("profile", "show", out).stdout
    assert parse_show(ours) == shown(NEWEST, raw)
    assert ids_of(ours) == [build_id(raw.with_name("sample"))]
    for version in VERSIONS:
        if wanted <= {13: 7, 14: 7, 16: 9, 18: 11, 19: 12, 22: 13, 23: 14}[version]:
            assert shown(version, out) == shown(NEWEST, raw)


def as_raw_11(data, uniform_counters=0):
    """Lay a 64-bit raw profile of version 10 out as InstrProfData.inc of LLVM 23 does."""
    header = list(struct.unpack_from("<16Q", data))
    assert header[1] % 2**32 == 10
    start = 128 + header[2]
    records = b""
    for index in range(header[3]):
        name, digest, counters, bitmap, rest = struct.unpack_from("<2Q2q32s", data,
                                                                  start + 64 * index)
        # These two pointers count from their record, which has moved.
        records += struct.pack("<2Q3q32s", name, digest, counters - 8 * index, 0,
                               bitmap - 8 * index, rest)
    header[1] += 1
    header[9:9] = [uniform_counters, 0, 0]
    return struct.pack("<19Q", *header) + data[128:start] + records + data[start + 64 * header[3]:]


@pytest.mark.parametrize("kind", ["mcdc", "values"])
def test_raw_version_11(runs, tmp_path, kind):
    raw, new = runs(19, kind)[1], tmp_path / "new"
    new.write_bytes(as_raw_11(raw.read_bytes()))
    assert entries(merged_text(new)) == entries(profdata(19, "merge", "-text", raw))
    new.write_bytes(as_raw_11(raw.read_bytes(), uniform_counters=1))
    assert "GPU code" in fails("profile", "show", new)


def test_indexed_version_14_packs_its_bitmaps(tmp_path):
    """The expected record is what the InstrProfWriter of LLVM 23.1 made of this text."""
    text, out = write(tmp_path / "in", "f\n1\n1\n5\n$3\n0x11\n0x22\n0x33\n"), tmp_path / "out"
    record = b"f" + struct.pack("<7Q", 1, 1, 5, 3, 0x332211, 0, 8)
    ptcov("profile", "merge", "--indexed-version", 14, "-o", out, text)
    assert record in out.read_bytes()
    assert merged_text(out) == profdata(NEWEST, "merge", "-text", text)
    with_uniformity = record[:-16] + struct.pack("<2Q", 3, 0xa3a2a1)
    out.write_bytes(out.read_bytes().replace(record, with_uniformity))
    assert "GPU code" in fails("profile", "show", out)


@needs_llvm_14
def test_binary_ids_reach_llvm_through_a_version_without_them(runs, tmp_path):
    old, new = runs(14)[0], runs(NEWEST)[0]
    ptcov("profile", "merge", "-o", tmp_path / "old", old)
    assert indexed_version(tmp_path / "old") == 7
    ptcov("profile", "merge", "-o", tmp_path / "both", tmp_path / "old", new, new)
    assert ids_of(profdata(NEWEST, "show", "--binary-ids", tmp_path / "both")) == \
        sorted(build_id(raw.with_name("sample")) for raw in (old, new))
    assert "no binary ids" in ptcov("profile", "merge", "--text", new).stderr


@needs_llvm_14
def test_the_stored_summary_is_llvms(runs, tmp_path):
    raw = runs(14, "values")[1]
    ptcov("profile", "merge", "-o", tmp_path / "ours", raw)
    profdata(14, "merge", "-o", tmp_path / "theirs", raw)
    summary = slice(40, 40 + 8 * 8 + 16 * 24)
    assert (tmp_path / "ours").read_bytes()[summary] == (tmp_path / "theirs").read_bytes()[summary]


def test_context_sensitive_records(tmp_path):
    text = write(tmp_path / "in", f":csir\nf\n5\n1\n7\nf\n{5 | 1 << 60}\n2\n100\n3\n")
    ptcov("profile", "merge", "-o", tmp_path / "ours", text)
    expected = profdata(NEWEST, "merge", "-text", text)
    assert profdata(NEWEST, "merge", "-text", tmp_path / "ours") == expected
    assert merged_text(tmp_path / "ours") == expected


TOP = 2**64


@pytest.mark.parametrize("first, second, flags, warning", [
    ("f\n1\n1\n5\n", "f\n2\n2\n6\n7\n", [], ""),
    ("f\n1\n1\n5\n", "f\n1\n2\n6\n7\n", [], "f: counter mismatch"),
    (f"f\n1\n2\n{2**40}\n{TOP - 9}\n", f"f\n1\n2\n{2**40}\n50\n", [], "f: counter overflow"),
    (f"f\n1\n2\n{TOP - 2}\n0\n", f"f\n1\n2\n{TOP - 1}\n0\n", [], ""),
    (f"f\n1\n1\n{TOP - 1}\n", "f\n1\n1\n4\n", [], "f: counter mismatch"),
    ("f\n1\n1\n0\ng\n0x10\n1\n0\n", "g\n2\n1\n1\nh\n1\n1\n0\n", ["-sparse"], ""),
    ("f\n1\n1\n1\n$2\n0x1\n0x80\n", "f\n1\n1\n1\n$2\n0x2\n0x80\n", [], ""),
    ("f\n1\n1\n1\n$1\n0x1\n", "f\n1\n1\n1\n$2\n0x2\n0x1\n", [], "f: MC/DC bitmap size mismatch"),
    (":ir\nf\n1\n1\n1\n1\n0\n1\n1\nelsewhere:4\n", ":ir\nf\n1\n1\n1\n1\n0\n2\n0\n0\n", [],
     "f: value site count mismatch"),
], ids=["other hash", "other size", "saturation", "markers", "marker and count", "sparse",
        "bitmaps", "other bitmap size", "other sites"])
def test_clashes_are_treated_as_llvm_profdata_does(tmp_path, first, second, flags, warning):
    inputs = [*flags, write(tmp_path / "a", first), write(tmp_path / "b", second)]
    theirs = run(f"llvm-profdata-{NEWEST}", "merge", "-text", "-j=1", *inputs)
    ours = ptcov("profile", "merge", "-text", *inputs)
    # LLVM forgets the name of a target that is not itself in the profile.
    assert ours.stdout.replace("elsewhere", "** External Symbol **") == theirs.stdout
    assert warning in ours.stderr and bool(ours.stderr) == bool(warning) == bool(theirs.stderr)


def test_a_weight_saturates(tmp_path):
    text = write(tmp_path / "a", f"f\n1\n2\n3\n{2**62}\n")
    result = ptcov("profile", "merge", "-text", f"-weighted-input=8,{text}")
    assert result.stdout.split()[-2:] == ["24", str(TOP - 3)] and "overflow" in result.stderr


def test_a_site_keeps_its_commonest_values(tmp_path):
    values = "".join(f"{n}:{n}\n" for n in range(1, 301))
    text = write(tmp_path / "a", f":ir\nf\n1\n1\n1\n1\n1\n1\n300\n{values}")
    assert "45 rarest" in ptcov("profile", "merge", "-o", tmp_path / "out", text).stderr
    kept = re.findall(r"^(\d+):", profdata(NEWEST, "merge", "-text", tmp_path / "out"), re.M)
    assert kept == [str(n) for n in range(300, 45, -1)]


def test_lists_and_directories(runs, tmp_path):
    short, long = runs(NEWEST)
    (tmp_path / "folder/deeper").mkdir(parents=True)
    (tmp_path / "folder/deeper/run").write_bytes(long.read_bytes())
    clean = write(tmp_path / "clean", f"{short}\n5,{long}\n")
    typed = write(tmp_path / "typed", f"\ufeff# runs\r\n {short} \r\n\r\n5, {long}")
    assert merged_text(f"-f={typed}", tmp_path / "folder") == \
        profdata(NEWEST, "merge", "-text", "-f", clean, tmp_path / "folder")


def test_text_as_people_save_it(runs, tmp_path):
    clean = profdata(NEWEST, "merge", "-text", runs(NEWEST, "values")[1])
    for line_end in " \r\n\r\n\t", "\r":
        typed = "\ufeff" + clean.replace("\n", line_end).rstrip()
        assert entries(merged_text(write(tmp_path / "typed", typed))) == entries(clean)


def test_names_stay_text(tmp_path):
    out = ptcov("profile", "show", write(tmp_path / "a", "f\x1b[2J\n1\n1\n1\ng\n1\n1\n1\n"),
                "--function", "f").stdout
    assert parse_show(out) == [("f\\x1b[2J", 1, [1])]


@needs_llvm_14
def test_info(runs):
    out = ptcov("info", runs(14, "32-bit")[0]).stdout
    assert "raw 32-bit, version 8" in out and "Total functions: 4" in out


def patched(path, offset, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, offset, value)
    return data


@pytest.mark.parametrize("source, offset, layout, value, message", [
    ("raw", 8, "<I", 99, "offset 0x8: raw profile version 99 is unknown"),
    ("raw", 0, ">Q", 0xff6c70726f667281, "big-endian"),
    ("raw", 15, "B", 0x80, "temporal profile"),
    ("raw", 15, "B", 0x08, "debug information"),
    ("raw", 12, "B", 1, "unknown flag"),
    ("raw", 24, "<Q", 2**61, "offset 0x78: the data ends inside the function records"),
    ("raw", 0x78, "<Q", 1, "offset 0x78: a function's name is not among the names"),
    ("raw", 0x88, "<q", 2**20, "offset 0x78: the counters or the bitmap of .* are out of place"),
    ("indexed", 8, "<I", 15, "indexed profile version 15 is unknown"),
    ("indexed", 8, "<I", 6, "indexed profile version 6 is unknown"),
    ("indexed", 15, "B", 0x40, "memory profile"),
    ("indexed", 32, "<Q", 2**40, "offset 0x20: the header points to"),
    ("indexed", 0x202, "B", 1, "offset 0x202: a function name .* does not match its hash"),
])
@needs_llvm_14
def test_damage_is_located(runs, tmp_path, source, offset, layout, value, message):
    path = runs(14)[0]
    if source == "indexed":
        profdata(14, "merge", "-o", tmp_path / "indexed", path)
        path = tmp_path / "indexed"
    (tmp_path / "bad").write_bytes(patched(path, offset, layout, value))
    out = write(tmp_path / "out", "earlier")
    assert re.search(f"{tmp_path}/bad: .*{message}.*; ",
                     fails("profile", "merge", "-o", out, path, tmp_path / "bad"))
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("form", ["raw", "indexed"])
def test_every_truncation_is_refused(runs, tmp_path, form):
    whole = runs(NEWEST, "values")[1]
    if form == "indexed":
        profdata(NEWEST, "merge", "-o", tmp_path / "whole", whole)
        whole = tmp_path / "whole"
    data = whole.read_bytes()
    (tmp_path / "cut").mkdir()
    for size in range(len(data)):
        (tmp_path / f"cut/{size}").write_bytes(data[:size])
    messages = fails("profile", "merge", "--text", "--failure-mode=all", tmp_path / "cut")
    located = re.findall(r"cut/(\d+): offset 0x(\w+): ", messages)
    assert len(located) == len(data)
    assert all(int(offset, 16) <= int(size) for size, offset in located)


@pytest.mark.parametrize("text, message", [
    ("f\n1\n3\n1\n2\n", "line 5, offset 0xa: the file ends before a counter"),
    ("f\n1\n1\n-4\n", "line 4, offset 0x6: expected a counter, not '-4'"),
    (f"f\n1\n1\n{TOP}\n", "expected a counter"),
    ("f\n1\n0\n", "expected the number of counters"),
    ("f\n1\n1\n1\n$1\n0x100\n", "expected a byte of the bitmap"),
    (":ir\n:novel\n", "expected a known flag"),
    (":ir\nf\n1\n1\n1\n1\n2\n0\n", "virtual tables"),
    ("Dear reader,\nhello\n", "not an LLVM instrumentation profile"),
])
def test_bad_text(tmp_path, text, message):
    assert message in fails("profile", "show", write(tmp_path / "bad", text))


def test_kinds_that_do_not_mix(runs):
    message = fails("profile", "merge", "--text", runs(14)[0], runs(14, "values")[0])
    assert "front-end and IR-level" in message


def test_a_version_too_old_for_the_bitmaps(runs, tmp_path):
    assert "MC/DC" in fails("profile", "merge", "--indexed-version=7", "-o", tmp_path / "out",
                            runs(NEWEST, "mcdc")[0])


def test_the_bitmaps_of_llvm_18_keep_their_version(runs, tmp_path):
    raw, old = runs(NEWEST, "mcdc")[0], tmp_path / "old"
    text = write(tmp_path / "text", merged_text(raw))
    # Version 11 is version 12 without the last field of the header: the summary takes that in.
    ptcov("profile", "merge", "-o", old, text)
    assert indexed_version(old) == 12
    data = patched(old, 8, "<I", 11)
    fields = struct.unpack_from("<Q", data, 72)[0]
    struct.pack_into("<QQ", data, 64, fields + 1, 16)
    old.write_bytes(data)

    ptcov("profile", "merge", "-o", tmp_path / "out", old, text)
    assert indexed_version(tmp_path / "out") == 11
    assert entries(profdata(NEWEST, "merge", "-text", tmp_path / "out")) == \
        entries(profdata(NEWEST, "merge", "-text", raw, raw))
    assert "do not mix" in fails("profile", "merge", "--text", old, raw)


def test_a_crashed_run_is_warned_of(runs, tmp_path):
    raw, empty = runs(14)[0], write(tmp_path / "empty", "")
    result = ptcov("profile", "merge", "--text", empty, raw)
    assert result.stdout == profdata(14, "merge", "-text", raw) and str(empty) in result.stderr
    assert "the file is empty" in fails("profile", "merge", "--text", empty)


def test_wrong_usage(runs):
    raw = runs(14)[0]
    before = raw.read_bytes()
    for arguments in ([], ["show"], ["merge", "--text"], ["merge", raw], ["merge", "-o", raw, raw],
                      ["show", "-o", raw, raw], ["merge", "--text", f"--weighted-input=0,{raw}"],
                      ["merge", "--text", "--failure-mode=some", raw]):
        fails("profile", *arguments, status=2)
    assert raw.read_bytes() == before
