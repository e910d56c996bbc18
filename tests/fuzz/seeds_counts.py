"""A body with every kind of section, and a whole file."""
from pathlib import Path

from counts_format import imported, section, source_file, totals, write_counts


def seeds_counts(folder: Path):
    sections = [
        totals(loss=[(0, 1, 0), (7, 2, 30)]), section(2, 6, 2, b"id", "/app", 16, 64),
        section(3, "", 16, 2, 1, 2, 5, 3, 2), section(3, "a", 17, 1, 2, 1, 0, 1, 9, 1, 4, 7, 0, 0),
        section(4, "/gone", "not found", 2), section(5, bytes(8), 3, b"\5"), section(64, "new"),
        imported("a", source_file("/a.c", [(1, 1)], [("f", 1, 2, 1)], [(1, 2, 0, 1, 1, 0)]))]
    (folder / "body").write_bytes(b"".join(sections))
    write_counts(folder / "file", *sections)
