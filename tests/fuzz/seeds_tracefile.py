"""An lcov tracefile with each kind of line."""
from pathlib import Path


def seeds_tracefile(folder: Path):
    record = ("SF:/src/a.c\nFN:1,a.c:f\nFN:3,9,g\nFNDA:2,g\nFNL:0,4,5\nFNA:0,1,h\nDA:1,2\nDA:4,0\n"
              "BRDA:4,0,0,1\nBRDA:4,0,1,-\nBRDA:4,0,2,3\nBRDA:4,e1,0,0\nMCDC:4,2,t,1,0,a\nLF:2\n"
              "end_of_record\n")
    (folder / "two-tests").write_text(f"{record}TN:second\n{record}")
