"""Small libraries with debug information, in each of the styles that have their own rule."""
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "programs/source"


def seeds_source(folder: Path):
    variants = {"plain": ["gcc", "flow.c"], "markers": ["gcc", "-O2", "-gdwarf-4", "optimized.c"],
                "scheduled": ["clang-14", "-O2", "optimized.c"], "assembly": ["gcc", "count.S"],
                "exceptions": ["clang++-14", "-O2", "features.cpp"]}
    for name, command in variants.items():
        subprocess.run([*command, "-g", "-shared", "-fPIC", "-nostdlib", "-o", folder / name,
                        "-Wl,-z,noseparate-code,-z,norelro"], cwd=SOURCES, check=True)
