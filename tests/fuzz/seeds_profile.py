"""Raw, indexed and text profiles with values, bitmaps and binary ids."""
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "programs/llvm/sample.c"


def seeds_profile(folder: Path):
    variants = {"values": (14, ["-fprofile-generate", "-O1", "-m32"]),
                "mcdc": (19, ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"])}
    for name, (version, flags) in variants.items():
        raw = folder.resolve() / f"{name}.profraw"
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([f"clang-{version}", *flags, "-mllvm", "-enable-name-compression=false",
                            SOURCE, "-o", f"{scratch}/sample"], check=True)
            subprocess.run([f"{scratch}/sample", "9"], env={"LLVM_PROFILE_FILE": raw}, check=True)
        for form in "binary", "text":
            subprocess.run([f"llvm-profdata-{version}", "merge", f"--{form}", raw,
                            "-o", folder / f"{name}.{form}"], check=True)
