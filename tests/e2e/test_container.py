"""Reading perf.data: bad input, damage, pipes, limits and size, on made-up files."""
import os
import resource
import signal
import struct
import subprocess
import time

import perf_writer as w
import pytest
from harness import PTCOV, SANITIZED, capped, compile_program, exported, ptcov, run

MIB = 1 << 20
CAP = capped(seconds=10, megabytes=768)
START_HIGH = 0x7f0000000000
TRACE = w.period(100, 10) + w.period(200, 10)


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("spin") / "spin", "-nostdlib", "-static",
                           "recording/spin.S")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(content, name="perf.data"):
    with open(name, "wb") as file:
        file.write(content)
    return name


def taken(spin):
    return exported("ptcov.counts", "branches")[str(spin), w.START][0]


def decode(*arguments, **options):
    return ptcov("--counts-only", *arguments, **options).stderr


def start(*arguments, **options):
    return subprocess.Popen([PTCOV, "--counts-only", "-j2", *arguments], stderr=subprocess.PIPE,
                            **options)


def peak_megabytes(process):
    """Waits for success. The peak is of the process alone, not of the Python that forked it."""
    peak = 0
    while process.poll() is None:
        with open(f"/proc/{process.pid}/status") as status:
            peak = max([peak] + [int(line.split()[1]) for line in status if "VmHWM" in line])
        time.sleep(0.005)
    assert process.returncode == 0, process.stderr.read()
    assert peak
    return peak / 1024


RUN = w.one_run("/spin", TRACE)
BAD_INPUT = {
    "empty": (b"", "empty"),
    "text": (b"hello, world\n", "not a perf.data file"),
    "big-endian": (b"2ELIFREP" + bytes(200), "big-endian"),
    "cut in the header": (w.as_file(RUN)[:60], "truncated inside its header"),
    "cut in the events": (w.as_file(RUN)[:150], "list of events is truncated"),
    "cut before the trace": (w.as_file(RUN)[:500], "truncated or damaged before any trace"),
    "no Intel PT": (w.as_file(w.execute(10) + w.ROUND), "perf record -e intel_pt//u"),
    "no Intel PT in a pipe": (w.as_pipe(w.execute(10) + w.ROUND), "perf record -e intel_pt//u"),
    "--tail-synthesize": (w.as_file(w.execute(10) + w.ROUND + w.trace_info()), "--overwrite"),
    "another tracer": (w.as_file(w.trace_info(kind=2)), "another kind of hardware trace"),
    "no trace": (w.as_file(w.trace_info() + w.execute(10) + w.ROUND), "there is no trace"),
    "no snapshot": (w.as_file(w.trace_info(snapshot=True) + w.ROUND), "SIGUSR2"),
    "branch=0": (w.as_file(RUN, event=w.attr(w.DEFAULT_CONFIG & ~(1 << 13))), "branch=0"),
    "notnt": (w.as_file(RUN, event=w.attr(w.DEFAULT_CONFIG | 1 << 55)), "notnt"),
    "kernel only": (w.as_file(RUN, event=w.attr(kernel_only=True)), "only the kernel"),
    "bad filter": (w.as_file(w.one_run("/spin", TRACE, filters="filter x")), "damaged"),
    "missing binary": (w.as_file(RUN), "--symfs"),
}


@pytest.mark.parametrize("name", BAD_INPUT)
def test_bad_input_is_explained_and_keeps_earlier_output(name):
    content, cause = BAD_INPUT[name]
    save(b"earlier", "ptcov.counts")
    message = decode(save(content, "bad.data"), status=1)
    assert "bad.data: " in message and cause in message
    assert open("ptcov.counts").read() == "earlier"


@pytest.mark.parametrize("path, cause", [("absent", "No such file"), (".", "not a regular file"),
                                         ("/dev/null", "not a regular file")])
def test_paths_that_are_no_recording(path, cause):
    assert cause in decode(path, status=1)


def test_a_terminal_is_not_waited_for():
    controller, terminal = os.openpty()
    assert "a terminal" in decode("-", stdin=terminal, status=2)
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize("wrap", [w.as_file, w.as_pipe])
@pytest.mark.parametrize("way", ["path", "redirected", "piped"])
def test_both_formats_by_every_way(spin, wrap, way):
    save(wrap(w.one_run(spin, TRACE)))
    with open("perf.data") as file, \
            subprocess.Popen(["cat", "perf.data"], stdout=subprocess.PIPE) as cat:
        decode("perf.data" if way == "path" else "-", "--max-loss", 0,
               stdin=cat.stdout if way == "piped" else file)
    assert taken(spin) == 120


def test_a_newer_perf_with_longer_events_and_unknown_records(spin):
    data = w.one_run(spin, TRACE).replace(w.execute(10), w.record(99, b"odd") + w.execute(10) +
                                          w.record(40, b"even"))
    decode(save(w.as_file(data, {200: b"new"}, event=w.attr(size=200))), "--max-loss", 0)
    assert taken(spin) == 120


@pytest.mark.parametrize("newer", [False, True])
def test_records_straddle_compressed_records(spin, newer):
    sideband = w.execute(10) + w.mmap(11, spin) + w.aux(999, 0, len(TRACE))
    decode(save(w.as_file(w.trace_info() + w.compressed(sideband, 13, newer) + w.chunk(TRACE))),
           "--max-loss", 0)
    assert taken(spin) == 120


def test_a_compression_bomb_is_refused():
    # Each block repeats one byte 128 KiB times, which spells records of an unknown type.
    block = (128 << 13 | 2).to_bytes(3, "little") + b"\x08"
    save(w.as_file(w.trace_info() + w.record(81, b"\x28\xb5\x2f\xfd\x00\x58" + block * 16000)))
    assert "compressed records are damaged" in decode(status=1)


@pytest.mark.parametrize("damage", [struct.pack("<IHH", 9, 0, 0), w.record(10, b"short"),
                                    w.chunk_header(1 << 63, 0), w.switch(5, cpu=1 << 20)],
                         ids=["size 0", "too short", "huge trace", "CPU past the limit"])
def test_the_records_before_a_damaged_one_are_used(spin, damage):
    good = w.one_run(spin, TRACE)
    message = decode(save(w.as_file(good + damage + w.chunk(TRACE, len(TRACE)))))
    assert f"offset {len(w.as_file(good)):#x}" in message and "cut short" in message
    assert taken(spin) == 120


def test_trace_is_not_trusted_when_another_cpus_records_are_cut_off(spin):
    """The task leaves CPU 0 and comes back; what it did meanwhile would have come next."""
    first, second = w.period(100, 10), w.period(400, 7)
    save(w.as_pipe(w.trace_info() + w.execute(10) + w.mmap(11, spin) + w.switch(200, out=True) +
                   w.aux(201, 0, len(first)) + w.switch(399) +
                   w.aux(500, len(first), len(second)) + w.chunk(first + second)))
    assert "cut short" in decode()
    assert taken(spin) == 60


@pytest.mark.parametrize("told, last, dropped", [
    (b"", w.lost_samples(5), 5),
    (w.lost(12, 5, cpu=3), w.lost_samples(2) + w.lost_samples(3), 5),
    (w.lost(12, 5, cpu=3), w.lost_samples(7), 7),
    (w.lost(12, 5, cpu=2), w.lost_samples(7), 12),
    (b"", w.lost_samples(5, time=500, pid=1), 0),
    (b"", w.lost_samples(5, misc=1 << 15), 0),
], ids=["untold", "told", "partly told", "another CPU's", "the PMU's", "a BPF filter's"])
def test_records_dropped_at_the_very_end_are_told(spin, told, last, dropped):
    """No LOST record follows them; perf's closing count for CPU 3 is all there is."""
    data = w.id_index(3) + w.one_run(spin, TRACE) + told + last
    message = decode(save(w.as_file(data)), "--max-loss", 0, status=4 if dropped else 0)
    assert not dropped or f"context switches ({dropped} records" in message


def late_drop(spin, news, rounds, has_record=False):
    """CPU 0 drops its switch to process 2, and says so only after CPU 1 has long been busy."""
    own, others = w.period(100, 10) + w.period(110, 0), w.period(1000, 7) + w.period(1100, 0)
    busy = b"".join(
        b"".join(w.switch(start + i, 1, 2, out=i % 2) for i in range(1000)) + w.ROUND
        for start in range(2000, 2000 + 1000 * rounds, 1000))
    return (w.trace_info() + w.id_index(0) + w.execute(10) + w.mmap(11, spin) +
            w.aux(150, 0, len(own + others * has_record)) + w.execute(20, "other", 1, 2) +
            w.mmap(21, "/other", cpu=1, pid=2) + w.switch(30, 1, 2, out=True) +
            w.chunk(own + others) + w.ROUND + busy + news + w.ROUND)


@pytest.mark.parametrize("news", [w.lost(10**6, 2), w.lost_samples(2)], ids=["LOST", "at the end"])
@pytest.mark.parametrize("rounds", [1, 100])
def test_a_drop_that_is_told_late_still_hides_who_ran(spin, news, rounds):
    assert "too late" not in decode(save(w.as_file(late_drop(spin, news, rounds))))
    assert taken(spin) == 60


def decode_pipe(content):
    with start("-", stdin=subprocess.PIPE) as process:
        return process.communicate(w.as_pipe(content))[1]


def test_trace_without_its_record_shows_a_drop_before_a_pipe_tells_of_it(spin):
    assert b"too late" not in decode_pipe(late_drop(spin, w.lost(10**6, 2), 200))
    assert taken(spin) == 60


def test_a_pipe_warns_of_a_drop_that_nothing_showed_in_time(spin):
    message = decode_pipe(late_drop(spin, w.lost(10**6, 2), 200, has_record=True))
    assert b"CPU 0 may have been counted for the wrong process" in message


@pytest.mark.parametrize("wrap", [w.as_file, w.as_pipe])
@pytest.mark.parametrize("child_ends", [False, True])
def test_a_child_that_outlives_perf_is_told(spin, wrap, child_ends):
    data = w.one_run(spin, TRACE) + w.fork(500, 2) + w.leave(600, 1, 2) * child_ends + w.ROUND
    assert ("still running" in decode(save(wrap(data)), "--max-loss", 0)) != child_ends
    assert ("still running" in ptcov("info", "ptcov.counts").stdout) != child_ends


def test_a_program_that_outlives_perf_is_told(spin):
    data = w.one_run(spin, TRACE).replace(w.leave(10**9), b"")
    assert "still running" in decode(save(w.as_file(data)))


def test_chunks_that_repeat_an_offset_count_once(spin):
    decode(save(w.as_file(w.one_run(spin, TRACE) + w.chunk(TRACE) + w.ROUND)), "--max-loss", 0,
           status=4)
    assert taken(spin) == 120


def save_parts(*parts):
    for number, records in enumerate(parts):
        if records is not None:
            save(w.as_file(w.trace_info() + records), f"perf.data.203001010000000{number}")


def test_the_files_of_switch_output_are_read_as_one(spin):
    head = w.execute(10) + w.mmap(11, spin) + w.chunk(TRACE[:53])
    save_parts(head, w.chunk(TRACE[53:], 53))
    decode("--max-loss", 0)
    assert taken(spin) == 120
    save(w.as_file(head, event_id=3), "perf.data.2030010100000005")
    assert "another run of perf" in decode(status=1)


@pytest.mark.parametrize("exits", [False, True])
def test_an_empty_last_file_is_a_gap_unless_the_command_has_ended(spin, exits):
    save_parts(w.execute(10) + w.mmap(11, spin) + w.leave(999) * exits + w.chunk(TRACE) + w.ROUND,
               b"")
    message = decode("--max-loss", 0, status=0 if exits else 4)
    assert ("perf has overwritten it" in message) != exits


def test_a_missing_file_in_the_middle_is_a_gap(spin):
    save_parts(w.execute(10) + w.mmap(11, spin) + w.chunk(w.period(100, 10)), None,
               w.chunk(w.period(300, 7), 4096) + w.leave(999))
    message = decode("--max-loss", 0, status=4)
    assert "--switch-output is missing" in message and "buffer was full" not in message
    assert taken(spin) == 102


def test_compressed_records_are_not_read_across_a_missing_file(spin):
    first = w.period(100, 10, 48)
    sideband = w.execute(10) + w.mmap(11, spin) + w.aux(150, 0, len(first))
    save_parts(w.compressed(sideband, 999) + w.chunk(first) + w.ROUND, None,
               w.chunk(w.period(300, 7), 4096))
    assert "continue those of a missing file" in decode()
    assert taken(spin) == 60


def test_a_later_file_alone_is_only_part_of_the_run(spin):
    """Its trace begins at offset 0, as on a CPU that the program had not used before."""
    save_parts(None, w.mmap(0, spin) + w.switch(50) + w.chunk(TRACE) + w.leave(999))
    for path in "perf.data", "perf.data.2030010100000001":
        assert "start of the run was not seen" in decode(path)


@pytest.mark.parametrize("words, paused", [("--control fifo:ctl -- app", True),
                                           ("--contr=fd:3 app", True),
                                           ("-- app --control", False)])
def test_control_may_have_paused_the_trace(spin, words, paused):
    words = [w.text(word) for word in ["perf", "record", *words.split()]]
    command = struct.pack("<I", len(words)) + b"".join(
        struct.pack("<I", len(word)) + word for word in words)
    message = decode(save(w.as_file(w.one_run(spin, TRACE), {11: command})))
    assert ("could stop the trace" in message) == paused


def test_the_stated_rest_of_a_cut_file_is_lost_trace(spin):
    kept = w.period(100, 10, MIB)
    whole = w.as_file(w.one_run(spin, kept) + w.chunk(bytes(3 * MIB), MIB))
    save(whole[:-3 * MIB])
    assert "75.00% of 4.0 MiB" in decode("--max-loss", 70, status=4)
    decode("--max-loss", 80)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs terabytes of address space")
@pytest.mark.parametrize("path", ["perf.data", "-"])
def test_without_room_for_threads_the_caller_does_the_work(spin, path):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (4096 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB,) * 2)

    save(w.as_pipe(b"".join(long_run(spin, 4))))
    with subprocess.Popen(["cat", "perf.data"], stdout=subprocess.PIPE) as cat:
        decode(path, "-j4", stdin=cat.stdout, preexec_fn=limit)
    assert taken(spin) == 4 * 48


@pytest.mark.parametrize("inode, generation, count", [(1, 5, 102), (2, 5, 42), (1, 6, 42)])
def test_of_several_files_at_one_path_only_the_last_is_counted(spin, inode, generation, count):
    """A test is linked anew and run again. What the first one did is not the second one's."""
    first, second = w.period(100, 10) + b"\x04\x01", w.period(400, 7)
    data = (w.trace_info() + w.execute(10) + w.mmap(11, spin, generation=5) +
            w.switch(200, out=True) + w.execute(300, cpu=1) +
            w.mmap(301, spin, cpu=1, inode=inode, generation=generation) +
            w.chunk(first) + w.chunk(second, cpu=1))
    message = decode(save(w.as_file(data)))
    assert taken(spin) == count
    assert (f"{spin}: several files were mapped under this path" in message) == (count == 42)


def test_a_psb_period_past_the_limit_is_passed_over(spin):
    size = 129 * MIB
    head = w.trace_info() + w.execute(10) + w.mmap(11, spin) + w.chunk_header(size + 96, 0)
    with open("perf.data", "wb") as file:
        file.write(w.file_header(len(head) + size + 96) + head + w.period(50, 1))
        file.seek(size - len(w.period(50, 1)), os.SEEK_CUR)
        file.write(w.padded(TRACE))
    assert "129.0 MiB" in decode()
    assert taken(spin) == 120


def long_run(spin, megabytes):
    """A round for each MiB, with one period that is mostly padding."""
    yield w.trace_info() + w.execute(10) + w.mmap(11, spin)
    for index in range(megabytes):
        yield (w.aux(150 + 100 * index, index * MIB, MIB) +
               w.chunk(w.period(100 + 100 * index, 1, MIB // 8) * 8, index * MIB) + w.ROUND)
    yield w.leave(10**9) + w.ROUND


def test_a_large_file_does_not_become_resident(spin):
    with open("perf.data", "wb") as file:
        file.write(w.as_pipe(b""))
        file.writelines(long_run(spin, 256))
    peak = peak_megabytes(start())
    os.unlink("perf.data")
    assert taken(spin) == 256 * 48
    assert peak < 128 or SANITIZED


def test_a_long_pipe_takes_bounded_memory(spin):
    process = start("-", stdin=subprocess.PIPE)
    process.stdin.write(w.as_pipe(b""))
    process.stdin.writelines(long_run(spin, 256))
    with open(f"/proc/{process.pid}/status") as status:
        peak = next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024
    assert b"Lost" not in process.communicate()[1]
    assert taken(spin) == 256 * 48
    assert peak < 128 or SANITIZED


def test_side_band_may_come_a_round_after_its_trace_in_a_pipe(spin):
    """Each round has the trace of a new process, and the fork and switch of the one before."""
    rounds, size = 24, MIB - 3
    data = [w.trace_info(), w.execute(10, cpu=1), w.mmap(11, spin, cpu=1)]
    for index in range(rounds + 1):
        now, pid = 1000 * index, 1 + index
        if index:
            data += [w.switch(now + 1, 0, pid), w.leave(now + 500, 0, pid),
                     w.aux(now + 500, (index - 1) * size, size), w.fork(now, pid, cpu=1)]
        if index < rounds:
            data.append(w.chunk(w.period(now + 1100, 1, size - 2) + b"\x04\x01", index * size))
        data.append(w.ROUND)
    with start("-", "--max-loss", "0", stdin=subprocess.PIPE) as process:
        message = process.communicate(w.as_pipe(b"".join(data) + w.leave(10**9) + w.ROUND))[1]
    assert process.returncode == 0, message
    assert taken(spin) == 6 * rounds


def test_a_slow_writer_to_a_fifo(spin):
    os.mkfifo("perf.data")
    process = start("--max-loss", "0")
    content = w.as_pipe(w.one_run(spin, TRACE))
    # Opening it both ways cannot hang if the reader has failed.
    with open("perf.data", "r+b", buffering=0) as fifo:
        while not any(os.path.realpath(entry) == os.path.realpath("perf.data")
                      for entry in os.scandir(f"/proc/{process.pid}/fd")):
            assert process.poll() is None
            time.sleep(0.01)
        for at in range(0, len(content), 7):
            fifo.write(content[at:at + 7])
            time.sleep(0.25 if at == 350 else 0.001)
    assert process.wait(timeout=60) == 0
    assert taken(spin) == 120


def test_an_interrupt_ends_a_silent_pipe_with_what_was_read(spin):
    with start("-", stdin=subprocess.PIPE) as process:
        # Once more than the pipe holds is written, the rounds before it have been read.
        process.stdin.write(w.as_pipe(b"".join(list(long_run(spin, 3))[:-1])) +
                            w.record(99, bytes(60000)) * 40)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.wait(timeout=60)
        assert b"interrupted" in process.stderr.read()
    assert taken(spin) == 3 * 48


def test_what_perf_writes_after_an_interrupt_is_counted(spin):
    with start("-", stdin=subprocess.PIPE) as process:
        process.stdin.write(w.as_pipe(w.record(99, bytes(60000)) * 40))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
        assert b"interrupted" in process.communicate(w.one_run(spin, TRACE))[1]
    assert taken(spin) == 120


def test_an_event_that_pauses_the_trace_is_told(spin):
    starts_paused = w.attr()[:116] + b"\1" + w.attr()[117:]
    assert "aux-action" in decode(save(w.as_file(w.one_run(spin, TRACE), event=starts_paused)))


def test_100000_mappings_10000_processes_and_512_cpus(spin):
    """Each child inherits every mapping, and replaces one."""
    data = [w.trace_info(), w.execute(10), w.mmap(11, spin)]
    data += [w.mmap(12 + n, "//anon", START_HIGH + 0x2000 * n) for n in range(100000)]
    trace = [b""] * 512
    for pid in range(2, 10002):
        now, cpu = 10**6 + 100 * pid, 1 + pid % 511
        data += [w.fork(now, pid), w.switch(now + 1, cpu, pid),
                 w.mmap(now + 2, "/other", START_HIGH + 0x2000 * pid, cpu, pid),
                 w.leave(now + 50, cpu, pid)]
        trace[cpu] += w.period(now + 10, 1) + b"\x04\x01"
    data += [w.chunk(packets, 0, cpu) for cpu, packets in enumerate(trace)]
    decode(save(w.as_file(b"".join(data))), "-j2", "--max-loss", 0, preexec_fn=CAP)
    assert taken(spin) == 60000


def test_one_address_mapped_over_100000_times(spin):
    data = [w.mmap(12 + n, f"/plugin{n % 2}", START_HIGH, inode=0) for n in range(100000)]
    decode(save(w.as_file(w.one_run(spin, TRACE) + b"".join(data))), "-j2", "--max-loss", 0,
           preexec_fn=CAP)
    assert taken(spin) == 120


def test_sampled_trace_is_found_behind_every_field_of_a_sample(spin):
    """As with `--aux-sample -g -b -d --call-graph dwarf`. perf vouches for the layout."""
    def words(*values):
        return struct.pack(f"<{len(values)}Q", *values)

    event = bytearray(w.attr())
    struct.pack_into("<QQ", event, 24, (1 << 24) - 1, 0b1111)  # all fields; a group's counters
    struct.pack_into("<QQI", event, 72, 1 << 17 | 1 << 3, 0b111, 16)  # branches; user's state
    struct.pack_into("<Q", event, 96, 0b11)  # registers at the interrupt
    ids, origin = words(w.PT_ID, w.PT_ID), struct.pack("<iiQ", 1, 1, 10**6)
    fields = [words(w.PT_ID, w.START), origin, words(0), ids, words(0, 1),
              words(1, 5, 5, 9, w.PT_ID), words(2, w.START, w.START), struct.pack("<II", 4, 0),
              words(1, 0, 1, 2, 0), words(2, 1, 2, 3), words(16, 0, 0, 16), words(7, 0, 0),
              words(2, 1, 2), words(0, 0, 4096, 2 * MIB)]
    sample = w.record(9, b"".join(fields) + words(len(w.padded(TRACE))) + w.padded(TRACE), w.USER)
    side_band = b"".join(  # ID and STREAM_ID join their trailers
        w.record(record[0], record[8:-16] + ids + record[-16:], *struct.unpack("<H", record[4:6]))
        for record in [w.execute(10), w.mmap(11, spin)])
    save(w.as_file(side_band + sample + w.ROUND, event=bytes(event)))
    assert run("perf", "script", "-f", "-G", "-F", "code_page_size").stdout.split() == ["2M"]
    save(w.as_file(w.trace_info() + side_band + sample + w.ROUND, event=bytes(event)))
    assert "Sampled trace" in decode()
    assert taken(spin) == 120
