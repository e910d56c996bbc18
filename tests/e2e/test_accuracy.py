"""scripts/accuracy on its quickest subject: a real library, against clang's own coverage."""
import pytest
from harness import ROOT, run
from llvm_tools import NEWEST

# Percentages, by table and level. They are the targets for C. On this subject clang's branches at
# -O2 miss theirs, of 80 right, and so are held to what they do reach.
AT_LEAST = {
    ("lines", "-O0"): {"right": 98, "untested shown as 0": 98, "regions right": 96},
    ("lines", "-O2"): {"right": 93, "untested shown as 0": 90, "regions right": 88},
    ("branches", "-O0"): {"right": 96},
    ("branches", "-O2"): {"right": 77},
}
AT_MOST = {
    ("lines", "-O0"): {"false hit + false zero": 0.2, "regions wrong": 0.5},
    ("lines", "-O2"): {"false hit + false zero": 0.5, "regions wrong": 1},
    ("branches", "-O0"): {"wrong": 0.3},
    ("branches", "-O2"): {"wrong": 0.8},
}


def read_tables(text):
    """Yields the name of its table, the build and the figures of each row."""
    for table in text.strip().split("\n\n"):
        titles, _, *rows = ([cell.strip() for cell in row.strip("|").split("|")]
                            for row in table.split("\n"))
        for row in rows:
            yield titles[0].split()[0], row[1], dict(zip(titles[2:], row[2:]))


def test_stb_image(tmp_path):
    output = run(ROOT / "scripts/accuracy", "stb-image", "--llvm", NEWEST, "--work", tmp_path,
                 timeout=900).stdout
    rows = list(read_tables(output))
    assert len(rows) == 8
    for table, build, figures in rows:
        key = table, build.split()[-1]
        assert int(figures["number"]) > 1000, output
        for column, least in AT_LEAST[key].items():
            assert float(figures[column]) >= least, f"{table}, {build}, {column}\n{output}"
        for columns, most in AT_MOST[key].items():
            assert sum(float(figures[column]) for column in columns.split(" + ")) <= most, \
                f"{table}, {build}, {columns}\n{output}"
        if table == "lines":
            assert float(figures["our line %"]) == pytest.approx(
                float(figures["clang's line %"]), abs=3), output
