"""Small instrumented binaries. They lack the profile runtime, and are never run."""
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "programs/llvm/sample.c"


def seeds_mapping(folder: Path):
    variants = {"plain": (14, ["-mllvm", "-enable-name-compression=false"], "-static"),
                "mcdc": (19, ["-fcoverage-mcdc", "-O2"], "-pie")}
    for name, (version, flags, link) in variants.items():
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([f"clang-{version}", "-fprofile-instr-generate", "-fcoverage-mapping",
                            *flags, "-c", SOURCE, "-o", f"{scratch}/sample.o"], check=True)
            subprocess.run(["ld", link, "-s", "-e", "main", "-znoseparate-code", "-znorelro",
                            "--unresolved-symbols=ignore-all", f"{scratch}/sample.o",
                            "-o", folder / name], check=True)
