"""Small recordings in both formats, with each kind of record that the reader looks into."""
import struct
from pathlib import Path

import perf_writer as w


def seeds_recording(folder: Path):
    trace = b"".join(w.period(100 + index, 50) for index in range(8))
    tasks = (w.execute(10) + w.mmap(11, "/a") + w.fork(12, 2) + w.switch(13, 1, 2) +
             w.mmap(14, "/b", pid=2) + w.kernel(2, bytes(16), 15) + w.leave(16, 1, 2))
    chunks = (w.aux(200, 0, 301, flags=1) + w.chunk(trace[:301]) + w.ROUND +
              w.aux(300, 301, len(trace) - 301) + w.chunk(trace[301:], 301) + w.ROUND)
    build_id = w.record(67, struct.pack("<i24s", -1, b"12345678") + w.text("/a"), w.USER)
    features = {1: w.tracing_data(), 2: build_id, 9: b"\x13\0\0\0GenuineIntel,6,94,3"}
    sampled = bytearray(w.attr())
    struct.pack_into("<Q", sampled, 24, 0x10087 | 1 << 20)
    sample = w.record(9, struct.pack("<QQiiQQQ", w.PT_ID, 0, 1, 1, 200, 0, len(trace)) + trace)
    seeds = {
        "file": w.as_file(w.trace_info(filters="filter 0x1/0x2@/a") + tasks + chunks, features),
        "pipe": w.as_pipe(build_id + w.trace_info() + w.compressed(tasks, 99) + chunks),
        "snapshots": w.as_pipe(w.trace_info(snapshot=True) + tasks + w.chunk(trace[:401]) +
                               w.chunk(trace[50:]) + w.ROUND),
        "samples": w.as_pipe(w.trace_info() + tasks + sample + sample, bytes(sampled)),
    }
    for name, content in seeds.items():
        (folder / name).write_bytes(content)
