"""The user's code counts wherever it lies, and is found after -fdebug-prefix-map."""
import os
import shutil

import pytest
from harness import run
from source_support import report, trace


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def program_of_headers(root, folders):
    """Build and trace a program that calls one function in a header of each folder."""
    headers = [write(root / folder / f"h{n}.h", f"static int f{n}(void)\n{{\n\treturn 0;\n}}\n")
               for n, folder in enumerate(folders)]
    calls = " + ".join(f"f{n}()" for n in range(len(headers)))
    write(root / "main.c", "".join(f'#include "{header}"\n' for header in headers)
          + f"int main(void) {{ return {calls}; }}\n")
    run("gcc", "-g", "main.c", "-o", "program", cwd=root)
    return trace(root / "program")


def test_a_toolchain_is_known_by_its_files_and_not_by_its_folders(tmp_path):
    landmarks = {"a/include/c++/13": "cstdlib", "b/lib/clang/17/include": "stddef.h",
                 "c/lib/gcc/x86_64-pc-linux-gnu/13/include": "stddef.h",
                 "d/sysroot/usr/include": "stdio.h", "e/include": "../conda-meta/history"}
    counts = program_of_headers(tmp_path, landmarks)
    assert report(counts).names() == [f"h{n}.h" for n in range(5)] + ["main.c"]
    for folder, landmark in landmarks.items():
        write(tmp_path / folder / landmark)
    assert report(counts).names() == ["main.c"]


@pytest.mark.parametrize("name, flags, keeps_source, counted", [
    ("env/lib/libown.so", ["-g"], True, True),
    ("env/lib/libown.so", ["-g"], False, False),
    ("env/lib/libown.so", ["-s"], True, False),
    ("toolchain/lib64/libgomp.so.1", ["-g"], False, False),
    ("lib/libown.so", ["-g"], False, True),
])
def test_an_installed_library_counts_if_it_was_built_here(tmp_path, name, flags, keeps_source,
                                                          counted):
    write(tmp_path / "env/conda-meta/history")
    source = write(tmp_path / "own.c", "int own(void) { return 0; }\n")
    write(tmp_path / "main.c", "int own(void);\nint main(void) { return own(); }\n")
    run("gcc", *flags, "-shared", "-fPIC", source, "-o", write(tmp_path / name))
    run("gcc", "-g", "main.c", tmp_path / name, "-o", "program", cwd=tmp_path)
    counts = trace(tmp_path / "program")
    if not keeps_source:
        source.unlink()
    found = report(counts)
    assert found.names() == ["main.c"] + ["own.c"] * counted
    assert counted or not found.warnings


@pytest.mark.parametrize("compiler, build, new", [
    ("gcc", "root/build", "=."), ("clang-14", "root/build", "=."), ("gcc", "elsewhere", "=."),
    ("gcc", "root/build", "/="),
])
def test_prefix_map_in_an_out_of_tree_build(tmp_path, compiler, build, new):
    root, build = tmp_path / "root", tmp_path / build
    write(root / "include/twice.h", "static inline int twice(int n)\n{\n\treturn 2 * n;\n}\n")
    for name in "one", "two":
        write(root / f"src/{name}.c",
              f'#include "twice.h"\nint {name}(void) {{ return twice(0); }}\n')
    write(root / "main.c", '#include "twice.h"\nint one(void), two(void);\n'
          "int main(void) { return twice(one() + two()); }\n")
    write(build / "sub/keep")
    mapped = [compiler, "-g", "-c", f"-fdebug-prefix-map={root}{new}"]
    run(*mapped, f"-I{root}/include", root / "src/one.c", cwd=build)
    relative = os.path.relpath(root / "include", build / "sub")
    run(*mapped, f"-I{relative}", root / "src/two.c", cwd=build / "sub")
    run(compiler, "-g", f"-I{root}/include", root / "main.c", "one.o", "sub/two.o", "-o",
        "program", cwd=build)
    counts = trace(build / "program")
    shutil.rmtree(build / "sub")
    for folder in [root, build] if root in build.parents else [root]:
        found = report(counts, cwd=folder)
        assert sorted(found.files) == [str(root / name) for name in (
            "include/twice.h", "main.c", "src/one.c", "src/two.c")]
        assert found.functions("twice.h") == {"twice": 3} and not found.warnings
