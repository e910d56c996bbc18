"""Makes up perf.data, for shapes and sizes that no run of the emulator gives.

The traces are of programs/recording/spin.S, whose one branch they take a known number of times.
"""
import struct

START = 0x401000
PT_TYPE, PT_ID = 8, 7
DEFAULT_CONFIG = 0x300e601
USER, EXEC, SWITCH_OUT = 2, 1 << 13, 1 << 13
ROUND = struct.pack("<IHH", 68, 0, 8)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def padded(data):
    return data + bytes(-len(data) % 8)


def text(string):
    return padded(string.encode(errors="surrogateescape") + b"\0")


def kernel(kind, body, time, cpu=0, pid=1, misc=USER):
    return record(kind, body + struct.pack("<iiQIIQ", pid, pid, time, cpu, 0, PT_ID), misc)


def execute(time, name="spin", cpu=0, pid=1):
    return kernel(3, struct.pack("<ii", pid, pid) + text(name), time, cpu, pid, USER | EXEC)


def mmap(time, path, start=START, cpu=0, pid=1, inode=1, generation=0):
    body = struct.pack("<iiQQQIIQQII", pid, pid, start, 0x1000, 0x1000, 8, 1, inode, generation,
                       5, 2)
    return kernel(10, body + text(str(path)), time, cpu, pid)


def fork(time, child, parent=1, cpu=0):
    return kernel(7, struct.pack("<iiiiQ", child, parent, child, parent, time), time, cpu, parent)


def leave(time, cpu=0, pid=1):
    return kernel(4, struct.pack("<iiiiQ", pid, 0, pid, 0, time), time, cpu, pid)


def switch(time, cpu=0, pid=1, out=False):
    return kernel(14, b"", time, cpu, pid, SWITCH_OUT if out else 0)


def aux(time, offset, size, cpu=0, pid=1, flags=0):
    return kernel(11, struct.pack("<QQQ", offset, size, flags), time, cpu, pid)


def lost(time, count, cpu=0):
    return kernel(2, struct.pack("<QQ", PT_ID, count), time, cpu)


def lost_samples(count, time=0, pid=0, misc=0):
    """By default, as perf writes it when it ends."""
    return kernel(13, struct.pack("<Q", count), time, 0, pid, misc)


def id_index(cpu):
    return record(69, struct.pack("<QQQqq", 1, PT_ID, cpu, cpu, 1))


def chunk_header(size, offset, cpu=0):
    return record(71, struct.pack("<QQQIiiI", size, offset, 1, cpu, 1, cpu, 0))


def chunk(trace, offset=0, cpu=0):
    return chunk_header(len(padded(trace)), offset, cpu) + padded(trace)


def period(time, sixes, size=0):
    """A PSB period in which the branch is taken six times `sixes` times. A tick is 1 ns."""
    packets = (b"\x02\x82" * 8 + b"\x19" + time.to_bytes(7, "little") + b"\x99\x01\x7d" +
               START.to_bytes(6, "little") + b"\x02\x23" + b"\xfe" * sixes)
    return packets.ljust(size, b"\0")


def compressed(records, piece, newer=False):
    """A zstd stream of stored blocks, cut into COMPRESSED or COMPRESSED2 records."""
    stream = b"\x28\xb5\x2f\xfd\x00\x58" + (len(records) << 3).to_bytes(3, "little") + records
    pieces = [stream[at:at + piece] for at in range(0, len(stream), piece)]
    return b"".join(record(83, struct.pack("<Q", len(part)) + padded(part)) if newer
                    else record(81, part) for part in pieces)


def trace_info(kind=1, snapshot=False, filters=""):
    words = [PT_TYPE, 0, 1, 0, 1, 0x400, 0x800, 2, snapshot, 1, 0x200, 0x3c000, 0, 0, 2, 0]
    return record(70, struct.pack("<II17Q", kind, 0, *words, len(filters)) +
                  (text(filters) if filters else b""))


def attr(config=DEFAULT_CONFIG, size=128, kernel_only=False):
    """Has IP, TID, TIME, CPU and IDENTIFIER; inherit, mmap, enable_on_exec and sample_id_all."""
    flags = 1 << 1 | 1 << (4 if kernel_only else 5) | 1 << 8 | 1 << 12 | 1 << 18
    return struct.pack("<IIQQQQQ", PT_TYPE, size, config, 1, 0x10087, 0, flags).ljust(size, b"\0")


def as_pipe(data, event=attr()):
    return b"PERFILE2" + struct.pack("<Q", 16) + record(64, event + struct.pack("<Q", PT_ID)) + data


def file_header(data_size, event=attr(), event_id=PT_ID, features=0):
    entry = event + struct.pack("<QQ", 104, 8)
    return (b"PERFILE2" + struct.pack("<8Q", 104, len(entry), 112, len(entry), 112 + len(entry),
                                      data_size, 0, 0) +
            features.to_bytes(32, "little") + struct.pack("<Q", event_id) + entry)


def as_file(data, features=None, **options):
    """`features` maps numbers to bodies."""
    features = dict(sorted((features or {}).items()))
    out = file_header(len(data), features=sum(1 << bit for bit in features), **options) + data
    offset = len(out) + 16 * len(features)
    for body in features.values():
        out += struct.pack("<QQ", offset, len(body))
        offset += len(body)
    return out + b"".join(features.values())


def one_run(path, trace, **info):
    """The records of one process that runs on CPU 0 from time 10 to time 10**9."""
    return (trace_info(**info) + execute(10) + mmap(11, path) + aux(10**9, 0, len(trace)) +
            leave(10**9) + chunk(trace) + ROUND)


def tracing_data(event_id=300):
    """perf's description of tracepoints, with sched_switch alone."""
    def sized(data):
        return struct.pack("<Q", len(data)) + data

    layout = (f"name: sched_switch\nID: {event_id}\nformat:\n\tfield:unsigned short common_type;"
              "\toffset:0;\tsize:2;\tsigned:0;\n\n\tfield:pid_t next_pid;\toffset:56;\tsize:4;"
              "\tsigned:1;\n\nprint fmt: \"%d\", REC->next_pid\n")
    return (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" +
            sized(b"") + b"header_event\0" + sized(b"") + struct.pack("<II", 0, 1) + b"sched\0" +
            struct.pack("<I", 1) + sized(layout.encode()))
