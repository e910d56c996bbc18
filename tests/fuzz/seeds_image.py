"""Small ELF files of both classes, with and without a build id."""
import subprocess
from pathlib import Path


def seeds_image(folder: Path):
    variants = {"static": ["-static", "-Wl,--build-id=none"], "pie": ["-static-pie"],
                "32-bit": ["-m32", "-shared"]}
    for name, flags in variants.items():
        subprocess.run(["gcc", "-x", "assembler", "-", "-nostdlib", "-s", "-o", folder / name,
                        "-Wl,-z,noseparate-code,-z,norelro", *flags],
                       input=b".globl _start\n_start: ret\n", check=True)
