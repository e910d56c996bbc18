"""Each fuzz target still passes its seeds and every input that once made it fail."""
from pathlib import Path

import pytest
from harness import BUILD, run
from seeds import write_seeds

FUZZ = Path(__file__).parent
TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target, tmp_path):
    write_seeds(target, tmp_path)
    seeds = sorted(tmp_path.iterdir())
    assert seeds
    run(BUILD / "replay" / target, *seeds, *sorted(FUZZ.glob(f"regressions/{target}/*")))
