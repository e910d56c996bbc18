"""Jobs of ten times the usual size, and input past a limit, under a cap on memory and CPU time.

test_container.py has the large recordings.
"""
import hashlib
import struct
from pathlib import Path

import perf_writer as w
import pytest
from counts_format import fields, section, totals, write_counts
from harness import SANITIZED, capped, compile_program, exported, ptcov


def sizes(quick, full):
    """The sanitizers look for other faults than size, and would take minutes over the full one."""
    return [quick] if SANITIZED else [quick, pytest.param(full, marks=pytest.mark.sweep)]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("functions", sizes(50_000, 1_000_000))
def test_many_functions(tmp_path, functions):
    """Each is one instruction on a line of its own, and the first half run."""
    bodies = ["cld"] * functions
    bodies[functions // 2 - 1] = "syscall"
    Path("many.s").write_text(".globl f0; " + "".join(
        f".type f{n}, @function; f{n}: {body}; .size f{n}, . - f{n}\n"
        for n, body in enumerate(bodies)))
    compile_program(tmp_path / "many", tmp_path / "many.s", "-nostdlib", "-static", "-Wl,-e,f0")
    Path("trace").write_bytes(w.period(1, 0) + b"\x01")
    cap = capped(seconds=3 + functions * 57 // 10**6,
                 megabytes=148 + functions * 1900 // 10**6)
    summary = ptcov("--raw", "trace", "--elf", "many", "-j2", preexec_fn=cap).stdout
    assert f"{functions // 2} of {functions} functions" in summary
    tracefile = ptcov("export", "--format", "lcov", preexec_fn=cap).stdout
    assert f"FNF:{functions}\nFNH:{functions // 2}\n" in tracefile


@pytest.mark.parametrize("files", sizes(500, 10_000))
def test_many_counts_files(files):
    """Each has a label and an image of its own, and 200 instructions of a common image."""
    common = fields(16, bytes([200] + [1] * 200), 1, 0, 0)
    body = [totals(), section(2, 0, 1, b"\0", "/app"), section(3, "LABEL", common),
            section(2, 0, 6, b"\1LABEL", "/LABEL"), section(3, "", 16, 1, 1, 1, 0, 0)]
    names = [f"{number:05}" for number in range(files)]
    for name in names:
        write_counts(Path(name), b"".join(body).replace(b"LABEL", name.encode()))
    ptcov("merge", "-o", "sum.counts", *names, preexec_fn=capped(seconds=20, megabytes=512))
    assert exported("sum.counts", "insns") == {
        **{("/app", 16 + offset): (files,) for offset in range(200)},
        **{(f"/{name}", 16): (1,) for name in names}}


@pytest.mark.parametrize("files", sizes(500, 10_000))
def test_many_profiles(files):
    Path("runs").mkdir()
    for number in range(files):
        Path(f"runs/{number}.proftext").write_text(f"main\n1\n1\n1\n\nf{number}\n1\n1\n1\n")
    merged = ptcov("profile", "merge", "--text", "-o", "-", "runs",
                   preexec_fn=capped(seconds=20, megabytes=512)).stdout
    assert merged.count("# Func Hash:") == files + 1
    assert merged.rstrip().endswith(f"# Counter Values:\n{files}")


def counts_that_claim(size):
    start = b"PTCOVCNT\1\0\0\0\x28\xb5\x2f\xfd\xc0\x00" + struct.pack("<Q", size) + b"\1\0\0"
    Path("input").write_bytes(start + hashlib.sha256(start).digest())


def sparse_file(size):
    with open("input", "wb") as file:
        file.truncate(size)


@pytest.mark.parametrize("make, command", [
    (lambda: counts_that_claim(5 << 30), "info input"),
    (lambda: counts_that_claim(3 << 30), "info input"),
    (lambda: write_counts(Path("input"), totals(), section(5, bytes(8), 65537, bytes(8193))),
     "info input"),
    (lambda: sparse_file(1 << 30), "report --patch input ptcov.counts"),
    (lambda: sparse_file(64 << 30), "input"),
    (lambda: sparse_file(64 << 30), "profile show input"),
], ids=["body past the limit", "body that is not there", "shards", "patch", "huge recording",
        "huge profile"])
def test_input_past_a_limit_is_refused_quickly(make, command):
    write_counts(Path("ptcov.counts"), totals())
    make()
    result = ptcov(*command.split(), status=1, preexec_fn=capped(seconds=5, megabytes=768))
    Path("input").unlink()
    assert "input: " in result.stderr
