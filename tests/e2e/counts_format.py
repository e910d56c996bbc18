"""Writes counts files and bundles from Documentation/formats.md, without the product's code."""
import hashlib
import io
import tarfile
import zlib

BLOCK = 1 << 17


def fields(*values):
    out = bytearray()
    for value in values:
        if isinstance(value, str):
            out += value.encode(errors="surrogateescape") + b"\0"
        elif isinstance(value, bytes):
            out += value
        else:
            while value >= 0x80:
                out.append(value & 0x7f | 0x80)
                value >>= 7
            out.append(value)
    return bytes(out)


def section(kind, *values):
    content = fields(*values)
    return fields(kind, len(content), content)


def totals(trace_bytes=1000, watch=0, loss=()):
    return section(1, trace_bytes, watch, *(number for entry in loss for number in entry))


def source_file(path, lines=(), functions=(), branches=()):
    return fields(path, *(fields(len(items), *(fields(*item) for item in items))
                          for items in (lines, functions, branches)))


def imported(label, *files):
    return section(6, label, *files)


def zstd(data):
    """One frame that states its size, of stored blocks."""
    starts = range(0, len(data) or 1, BLOCK)
    blocks = ((data[at:at + BLOCK], at == starts[-1]) for at in starts)
    return b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little") + b"".join(
        (len(block) << 3 | last).to_bytes(3, "little") + block for block, last in blocks)


def write_counts(path, *sections, version=1):
    start = b"PTCOVCNT" + version.to_bytes(4, "little") + zstd(b"".join(sections))
    path.write_bytes(start + hashlib.sha256(start).digest())
    return path


def bundle_tar(members, version=1, links=()):
    """An uncompressed bundle of {name: bytes}, after symbolic links given as (name, target)."""
    manifest = f"ptcov-perf bundle {version}\n" + "".join(
        f"{zlib.crc32(data):08x} {len(data)} {name}\n" for name, data in members.items())
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, data in [("MANIFEST", manifest.encode()), *links, *members.items()]:
            entry = tarfile.TarInfo(name)
            if isinstance(data, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, data
                archive.addfile(entry)
            else:
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()
