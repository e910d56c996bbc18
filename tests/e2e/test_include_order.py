"""scripts/check-includes lets includes run only from later stages to earlier ones."""
import pytest
from harness import ROOT, run


@pytest.mark.parametrize("file, included, complaint", [
    ("slice/a.c", "base/error.h", None),
    ("slice/a.c", "slice/a.h", None),
    ("slice/a.c", "timeline/a.h", None),
    ("llvm/mapping/a.h", "llvm/profile/a.h", None),
    ("slice/a.c", "decode/a.h", "slice/a.c:2: slice may not include decode/a.h"),
    ("timeline/a.h", "slice/a.h", "may not include"),
    ("llvm/profile/a.c", "llvm/llvm.h", "may not include"),
    ("base/a.c", "../api/api.h", "by its path under plugin/"),
    ("extra/a.c", "base/error.h", "extra is not listed"),
])
def test_one_include(file, included, complaint, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include <stdio.h>\n#include "{included}"\n')
    output = run(ROOT / "scripts/check-includes", tmp_path, status=1 if complaint else 0).stdout
    assert complaint in output if complaint else not output
