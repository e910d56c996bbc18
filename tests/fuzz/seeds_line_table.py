"""The .debug_line of a small program, in each version."""
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "programs/source/tails.c"


def seeds_line_table(folder: Path):
    program = folder / "program.o"
    for compiler, version in ("gcc", 3), ("gcc", 5), ("clang-14", 4), ("clang-14", 5):
        subprocess.run([compiler, "-O2", f"-gdwarf-{version}", "-c", SOURCE, "-o", program],
                       check=True)
        subprocess.run(["objcopy", f"--dump-section=.debug_line={folder}/{compiler}-{version}",
                        program], check=True)
    program.unlink()
