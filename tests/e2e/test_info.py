"""`info` on each kind of file."""
import struct

import perf_writer as w
import pytest
from harness import compile_program, ptcov


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("spin") / "spin", "-nostdlib", "-static",
                           "-Wl,--build-id=0x0102030405060708", "recording/spin.S")


def describe(tmp_path, content, *flags, **options):
    (tmp_path / "file").write_bytes(content)
    result = ptcov("info", tmp_path / "file", *flags, **options)
    return [" ".join(line.split()) for line in (result.stdout + result.stderr).splitlines()]


def string(value):
    return struct.pack("<I", len(w.text(value))) + w.text(value)


def test_a_recording(tmp_path, spin):
    first, second = w.period(100, 10) + b"\x02\xf3", w.period(200, 20)
    data = (w.trace_info(filters="filter 0x1000/0x20@/a,b c,tracestop 0x1400@/d") +
            w.execute(10) + w.mmap(11, spin) + w.mmap(12, "/gone (deleted)", 0x500000) +
            w.mmap(13, "//anon", 0x600000) + w.fork(20, 2) + w.execute(30, "a\x1b[2J", 1, 2) +
            w.leave(40, 1, 2) + w.kernel(2, struct.pack("<QQ", w.PT_ID, 5), 50, 1) +
            w.aux(300, 0, len(first + second), flags=1) + w.chunk(first + second))
    # An old perf pads a short build id with zeros.
    ids = w.record(0, struct.pack("<i24s", -1, bytes(range(1, 9))) + w.text(str(spin)), w.USER)
    lines = describe(tmp_path, w.as_file(data, {2: ids, 9: string("GenuineIntel,6,94,3")}))
    for line in ["CPU family 6, model 94, stepping 3",
                 "event intel_pt/branch=1,tsc=1,mtc=1,mtc_period=3,psb_period=3/u",
                 "filter only 0x1000/0x20 in /a,b c",
                 "filter stop at 0x1400/0x0 in /d",
                 "process 2",
                 "thread 1 spin 0.000000010 to end",
                 "thread 2 spin 0.000000020 to 0.000000030",
                 r"thread 2 a\x1b[2J 0.000000030 to 0.000000040",
                 "build id 0102030405060708", f"found at {spin}", "/gone (deleted)",
                 "anonymous memory",
                 f"CPU 0: 2 PSB blocks, {len(first + second)} bytes, 0.000000100 to 0.000000300",
                 f"block 1: {len(first)} bytes, 0.000000100 to 0.000000200"]:
        assert line in lines
    for words in ["missing: /gone", "overflowed (1 time", "was full (1 time",
                  "context switches (5 records"]:
        assert any(words in line for line in lines)


def test_all_blocks_are_listed_on_request(tmp_path, spin):
    content = w.as_pipe(w.one_run(spin, b"".join(w.period(100 + n, 1) for n in range(40))))
    assert "24 more; --all-blocks lists them" in describe(tmp_path, content)
    assert sum(line.startswith("block ")
               for line in describe(tmp_path, content, "--all-blocks")) == 40


def test_a_recording_without_control_flow_is_described_too(tmp_path, spin):
    lines = describe(tmp_path, w.as_file(w.one_run(spin, w.period(100, 0)), event=w.attr(0x1401)))
    assert "event intel_pt/branch=0,tsc=1,mtc=0,psb_period=0,ptw/u" in lines
    assert lines[-1].startswith("No coverage: recorded with branch=0")


def test_a_counts_file(tmp_path, spin):
    (tmp_path / "perf.data").write_bytes(w.as_file(w.one_run(spin, w.period(100, 2))))
    ptcov("--counts-only", cwd=tmp_path)
    lines = describe(tmp_path, (tmp_path / "ptcov.counts").read_bytes())
    assert "build id 0102030405060708, 12 instructions at 1 addresses" in lines


def test_a_profile(tmp_path):
    assert any("LLVM" in line for line in describe(tmp_path, b":ir\nmain\n1\n1\n7\n"))


@pytest.mark.parametrize("content, cause", [(b"", "empty"), (b"\x7fELF\0\0", "not a perf.data")])
def test_other_files(tmp_path, content, cause):
    assert cause in describe(tmp_path, content, status=1)[0]
