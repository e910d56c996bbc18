"""What the tests of the main job, the library and the perf plugin share."""
import re
import struct

from harness import BUILD, PROGRAMS, compile_program, run

APP = PROGRAMS / "library/app.c"
LOOP = PROGRAMS / "library/loop.S"
SUFFIXES = (".counts", ".covmap", ".profdata")

# Offsets of the instructions of loop.S, and how often loop_trace() runs each.
LOOP_COUNTS = {0: 1, 5: 3, 7: 3, 9: 1}


def build_loop(output, *flags):
    return compile_program(output, LOOP, "-nostdlib", "-Wl,--build-id", *flags)


def loop_trace(address, turns=3):
    """PSB, PSBEND, MODE.Exec, TIP.PGE at loop.S, a TNT for each turn, and TIP.PGD to elsewhere."""
    return (b"\x02\x82" * 8 + b"\x02\x23\x99\x01\xd1" + struct.pack("<Q", address)
            + b"\x06" * (turns - 1) + b"\x04\x21\x00\xf0")


def symbol_address(binary, name):
    rows = (line.split() for line in run("nm", binary).stdout.splitlines())
    return next(int(row[0], 16) for row in rows if row[-1] == name)


def build_id(binary):
    return run("readelf", "-n", binary).stdout.split("Build ID:")[1].split()[0]


def llvm_lcov(prefix):
    return run("llvm-cov-14", "export", "-format=lcov", f"{prefix}.covmap",
               f"-instr-profile={prefix}.profdata").stdout


def marked_counts(prefix, source=APP):
    """What llvm-cov shows for the lines of the only source that end in a /* MARK */."""
    counts = dict(re.findall(r"^DA:(\d+),(\d+)$", llvm_lcov(prefix), re.MULTILINE))
    lines = enumerate(source.read_text().splitlines(), 1)
    return {mark: int(counts[str(number)])
            for number, text in lines for mark in re.findall(r"/\* ([A-Z]+) \*/$", text)}


def read_outputs(prefix):
    return [prefix.with_suffix(suffix).read_bytes() for suffix in SUFFIXES]


def defined_symbols(*arguments):
    rows = run("nm", "--defined-only", "--extern-only", *arguments).stdout.splitlines()
    return {row.split()[2] for row in rows if len(row.split()) == 3 and row.split()[1] != "A"}


def plugin_environment():
    """A plugin that was built with a sanitizer needs perf to load its runtime first."""
    runtimes = re.findall(r"/\S+/libasan\S+", run("ldd", BUILD / "libptcov-dlfilter.so").stdout)
    return {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"}
