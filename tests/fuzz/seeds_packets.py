"""Traces of random programs, from the generator of the unit tests."""
from pathlib import Path

from harness import BUILD, run


def seeds_packets(folder: Path):
    run(BUILD / "write_packet_seeds", cwd=folder)
