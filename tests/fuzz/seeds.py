"""Usage: seeds.py TARGET FOLDER. Writes the seeds of a fuzz target."""
import importlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    getattr(importlib.import_module(f"seeds_{target}"), f"seeds_{target}")(folder)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]).resolve())
