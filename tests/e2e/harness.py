"""What the end-to-end tests share: running commands, building programs, recording them."""
import errno
import os
import re
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PTCOV_BUILD", ROOT / "build"))
PROGRAMS = ROOT / "tests/programs"
PTCOV = BUILD / "ptcov-perf"
HAS_DLFILTER = (BUILD / "libptcov-dlfilter.so").exists()
SANITIZED = PTCOV.exists() and bool(re.search(b"__[at]san_init", PTCOV.read_bytes()))


def run(*command, status=0, **options):
    """Run a command, require its exit status (None for any) and return the result."""
    options.setdefault("timeout", 300)
    result = subprocess.run([str(word) for word in command], capture_output=True,
                            encoding="utf-8", errors="surrogateescape", **options)
    shown = f"{command} exited with {result.returncode}\n{result.stdout[-3000:]}{result.stderr}"
    assert status is None or result.returncode == status, shown
    # A sanitizer exits with 1, which must not pass for a diagnosis.
    assert "Sanitizer" not in result.stderr and ": runtime error: " not in result.stderr, shown
    return result


def ptcov(*arguments, **options):
    return run(PTCOV, *arguments, **options)


def read_to_end(ours, theirs):
    """Close both ends of a pipe or a terminal, and return all that was written to theirs.

    One read is not enough, because a terminal passes its bytes on in pieces."""
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as file:
        try:
            while piece := file.read(4096):
                shown += piece
        except OSError as error:
            assert error.errno == errno.EIO  # This is how a terminal ends.
    return shown


def capped(seconds, megabytes):
    """A preexec_fn that limits CPU time and, unless a sanitizer needs terabytes, memory."""
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (6 if SANITIZED else 1),) * 2)
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

    return limit


def compile_program(output, *arguments, compiler="gcc"):
    """Build with -g. Relative source names are looked up in tests/programs."""
    run(compiler, "-g", "-o", output, *arguments, cwd=PROGRAMS)
    return Path(output)


def parse_table(text):
    """Read the insns or the branches format into {(path, address): (numbers...)}."""
    rows = (line.split("\t") for line in text.splitlines())
    return {(path, int(address, 16)): tuple(map(int, rest)) for path, address, *rest in rows}


def exported(counts, table):
    return parse_table(ptcov("export", "--format", table, counts).stdout)


@dataclass
class Recording:
    path: Path

    def tally(self, table):
        """The recorder's own count of what it traced: "insns" or "branches"."""
        return parse_table(Path(f"{self.path}.{table}").read_text())


def record(output, *command, engine="qemu", flags=(), **options):
    """Record a command with the emulator. Single-stepping (ptrace) suits static programs only."""
    ptcov("record", "--emulate", "--engine", engine, "--tally", output, "-o", output, *flags,
          "--", *command, **options)
    return Recording(Path(output))
