"""A small bundle, compressed and not."""
from pathlib import Path

from counts_format import bundle_tar, zstd


def seeds_bundle(folder: Path):
    archive = bundle_tar({"ptcov.counts": b"counts", f"root/{'a' * 100}/app": b"code"})
    (folder / "plain").write_bytes(archive.rstrip(b"\0") + bytes(1536))
    (folder / "compressed").write_bytes(zstd(archive))
