"""Runs each cmocka program as one test."""
import pytest
from harness import BUILD, ROOT, run

PROGRAMS = sorted(source.stem for source in (ROOT / "tests/unit").glob("test_*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name):
    run(BUILD / "unit" / name, cwd=ROOT)
