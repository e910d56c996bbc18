"""Small bundles. The compressed one is refused, or libFuzzer would keep only that."""
from pathlib import Path

from counts_format import bundle_tar, zstd


def seeds_bundle(folder: Path):
    archives = {"counts": bundle_tar({"ptcov.counts": b"counts", f"root/{'a' * 100}/app": b"code"}),
                "recording": bundle_tar({"perf.data": b"", "root/a": b"1", "root/b/c": b"2"}),
                "link": bundle_tar({"root/a/b": b""}, links=[("root/a", "b")])}
    for name, archive in archives.items():
        (folder / name).write_bytes(archive.rstrip(b"\0") + bytes(1536))
    (folder / "compressed").write_bytes(zstd(bundle_tar({}, version=2)))
