"""The emulated recorder, judged by perf and by programs whose counts are known."""
import functools
import os
import re
import subprocess
from collections import Counter

import pytest

from harness import HAS_DLFILTER, PTCOV, Recording, compile_program, parse_table, ptcov, record, run

ENGINES = ["ptrace", "qemu"]
# Threads, a fork and a second binary at the same addresses, so that a wrong task shows.
FAMILY = ["labour", "threads", "fork", "exec", "OTHER", "labour"]
BUSY = "interrupt-every=3000,switch-every=8000"
SMALL = "intel_pt/psb_period=0/u"


class Lab:
    """Builds the programs once, and has perf decode recordings of them."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.programs = {}
        self.glib = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()

    def program(self, name):
        antics = ["emulator/antics.c", "-pthread"]
        recipes = {
            "antics": [*antics, "-static", "-O1"],
            "OTHER": [*antics, "-static", "-O0"],
            "dynamic": [*antics, "-O1"],
            "narrow": [*antics, "-static", "-O1", "-m32"],
            "LIBRARY": ["emulator/library.c", "-shared", "-fPIC"],
            "known": ["emulator/known.S", "-nostdlib", "-static"],
            "perf_counts.so": ["emulator/perf_counts.c", "-O2", "-shared", "-fPIC", *self.glib],
        }
        if name in recipes and name not in self.programs:
            self.programs[name] = compile_program(self.folder / name, *recipes[name])
        return self.programs.get(name, name)

    def record(self, output, *command, flags="", **options):
        flags = flags.split() if isinstance(flags, str) else flags
        return record(output, *map(self.program, command), flags=flags, env=self.environment,
                      **options)

    def perf(self, path, *arguments, **options):
        return run("perf", "script", "-i", path, *arguments, env=self.environment,
                   **options).stdout

    def decode(self, path, **options):
        """What perf makes of a recording: runs, taken branches and errors."""
        if not HAS_DLFILTER:
            pytest.skip("perf_dlfilter.h is not installed")
        lines = self.perf(path, "--itrace=i1ibe", "--dlfilter", self.program("perf_counts.so"),
                          **options).splitlines()
        errors = [line for line in lines if "trace error" in line]
        rows = parse_table("\n".join(line for line in lines if line not in errors))
        segments = {file: executable_segments(file) for file in {file for file, _ in rows}}
        runs, taken = Counter(), Counter()
        for (file, offset), numbers in rows.items():
            for start, size, address in segments[file]:
                if start <= offset < start + size:
                    place = file.replace("[vdso32]", "[vdso]"), offset - start + address
                    runs[place] += numbers[0]
                    taken[place] += numbers[1]
        return +runs, +taken, errors

    def check(self, recording, expected_error=None, **options):
        runs, taken, errors = self.decode(options.pop("path", recording.path), **options)
        assert bool(errors) == bool(expected_error), errors
        assert [error for error in errors if not re.search(expected_error, error)] == []
        assert_same(runs, column(recording, "insns"))
        assert_same(taken, column(recording, "branches"))

    def dump(self, recording):
        return self.perf(recording.path, "-D", "--itrace=e")

    def packets(self, recording):
        """The bytes, name and operands of each packet, as perf shows them."""
        rows = re.findall(r"^\.  \w{8}:  ((?:\w\w )+) *(\S+) ?(.*)", self.dump(recording), re.M)
        return [(bytes.fromhex(code), name, operands) for code, name, operands in rows]

    def marks(self, recording, *programs, table="insns"):
        runs = column(recording, table)
        return sum(runs[str(self.program(name)), symbols(self.program(name))["mark"]]
                   for name in programs)


@functools.cache
def executable_segments(file):
    if file.startswith("[vdso"):
        return [(0, 1 << 20, 0)]
    if not os.path.exists(file):
        return []
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", run("readelf", "-lW", file).stdout)
    return [(int(start, 16), int(size, 16), int(address, 16)) for start, address, size in rows]


@functools.cache
def symbols(program):
    rows = re.findall(r"^(\w+) [tT] (\w+)$", run("nm", program).stdout, re.MULTILINE)
    return {name: int(address, 16) for address, name in rows}


def column(recording, table):
    return +Counter({place: numbers[0] for place, numbers in recording.tally(table).items()})


def assert_same(found, expected):
    assert expected
    assert [(file, hex(address), found[file, address], expected[file, address])
            for file, address in sorted((found - expected) + (expected - found))][:10] == []


def swept(*cases):
    """Cases that try one at a time what the quick cases beside them try in combination."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.sweep)
            for case in cases]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("emulator"))


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


@pytest.mark.parametrize("engine", ENGINES)
def test_tally_has_the_known_counts(lab, data, engine):
    recording = lab.record(data, "known", engine=engine, flags="--set interrupt-every=7", status=7)
    program, runs = lab.program("known"), column(recording, "insns")
    expected_branches = {}
    for name, address in symbols(program).items():
        numbers = [int(number) for number in re.findall(r"_(\d+)", name)]
        if numbers:
            assert runs[str(program), address] == numbers[0], name
        if len(numbers) == 2:
            expected_branches[str(program), address] = numbers[1], numbers[0] - numbers[1]
    assert recording.tally("branches") == expected_branches
    assert recording.tally("ran.insns") == recording.tally("insns")
    lab.check(recording)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("command, marks, status", [
    ("antics share threads fork rename job-control signals signal-frame vdso hand-over", 14, 0),
    ("antics spawn exec-self exec-descriptor OTHER thread-exec antics abandon crash", 1, 139),
    ("narrow vdso signals killed", 5, 137),
    *swept(("antics threads fork rename", 5, 0),
           ("antics work spawn exec OTHER work", 3, 0),
           ("antics work thread-exec OTHER work", 2, 0),
           ("antics work abandon", 1, 0),
           ("antics work crash", 1, 139),
           ("narrow vdso signals fork", 7, 0)),
    ("dynamic load LIBRARY", 2, 0),
])
def test_program(lab, data, engine, command, marks, status):
    words = command.split()
    recording = lab.record(data, *words, engine=engine, flags=f"--set {BUSY}", status=status)
    assert lab.marks(recording, *{"antics", "OTHER", "dynamic", "narrow"} & set(words)) == marks
    lab.check(recording)
    if "vdso" in words and engine == "ptrace":
        assert "[vdso]" in {file for file, _ in recording.tally("insns")}


@pytest.mark.parametrize("flags", [
    "--set seed=3,cpus=1,switch-mode=1,bdm70 -m,4K -z --buildid-mmap",
    "--set switch-mode=3,hybrid,lost-every=50000 --kcore -e cycles",
    "-a -e intel_pt/pwr_evt,event/u --set tsx,vmx,pebs",
    "-C 1-2 -e intel_pt/cyc/u --set defer-tips,long-tnt,all-ip-forms",
    "-G tests -e intel_pt/noretcomp,psb_period=0,mtc_period=0/u --set seed=2",
    "--set cpus=512,migrate=100,attach-after=50000",
    *swept("--set seed=2", "--set switch-mode=1", "--set switch-mode=3", "-a", "-C 1-2", "-m,4K",
           "-z", "-e cycles", "-e intel_pt/cyc/u", "-e intel_pt/event/u", "--set defer-tips",
           "--set tsx,vmx,pebs", "--set bdm70", "--set lost-every=50000"),
])
def test_perf_decodes_a_family(lab, data, flags):
    lab.check(lab.record(data, "antics", *FAMILY, flags=f"--set {BUSY} {flags}"))


@pytest.mark.parametrize("flags", [
    "--set switch-mode=0",
    "--per-thread",
    "-e intel_pt/tsc=0/u --set cpus=1",
    f"-S -m,4K -e {SMALL}",
    "--aux-sample --set sample-size=4K",
    *swept("--per-thread -T", "-e intel_pt/mtc=0/u --set attach-after=100",
           f"-S -m,4K -e {SMALL} --set window-every=1K",
           f"-S -m,4K -e {SMALL} --set window-every=8K,cpus=1"),
])
def test_perf_decodes_one_thread(lab, data, flags):
    lab.check(lab.record(data, "antics", "labour", "labour", flags=f"--set {BUSY} {flags}"))


def lost(recording):
    ran, proven = column(recording, "ran.insns"), column(recording, "insns")
    assert not proven - ran
    return sum((ran - proven).values())


@pytest.mark.parametrize("flags, error", [
    ("-e intel_pt//", "ip 0xffffffff8"),
    ("--set overflow-every=9000", "Overflow"),
])
def test_perf_decodes_around_what_it_cannot(lab, data, flags, error):
    recording = lab.record(data, "antics", "labour", flags=f"--set {BUSY} {flags}")
    lab.check(recording, error)
    assert bool(lost(recording)) == (error == "Overflow")


@pytest.mark.parametrize("flags", [
    "-C 1", "--per-thread", "--set attach-after=50000", "-S -m,4K --set window-every=16K",
    "--aux-sample --set window-every=16K", "--set kill-after=50000", "--set lose-mmap=2",
    "--set truncate-every=40000", "--set overflow-every=40000", "--program-only",
])
def test_what_is_not_watched_is_not_in_the_tally(lab, data, flags):
    recording = lab.record(data, "antics", *FAMILY, flags=f"--set {BUSY} {flags}")
    assert lost(recording)
    assert lab.marks(recording, "antics", "OTHER", table="ran.insns") == 25


@pytest.mark.parametrize("text", [
    "filter * @ {}", "filter mark @ {0},filter descend @ {0}", "tracestop descend @ {}",
])
def test_filters(lab, data, text):
    flags = ["--set", BUSY, "--filter", text.format(lab.program("dynamic"))]
    recording = lab.record(data, "dynamic", "labour", flags=flags)
    lab.check(recording)
    assert lost(recording)
    if text.startswith("filter"):
        assert {file for file, _ in recording.tally("insns")} == {str(lab.program("dynamic"))}
        assert lab.marks(recording, "dynamic") == 10


@pytest.mark.parametrize("flags", [["-z", "--set", "switch-mode=1"], *swept([])])
def test_pipe(lab, data, flags):
    command = [PTCOV, "record", "--emulate", "--engine", "qemu", "--tally", data, "-o", "-", *flags,
               "--", lab.program("antics"), "labour", "exec", "/bin/echo", "said"]
    result = subprocess.run(command, capture_output=True, check=True)
    assert result.stderr == b"said\n"
    data.write_bytes(result.stdout)
    with subprocess.Popen(["cat", data], stdout=subprocess.PIPE) as cat:
        lab.check(Recording(data), path="-", stdin=cat.stdout)


def test_pipe_is_written_while_the_program_runs(lab):
    command = [PTCOV, "record", "--emulate", "--engine", "qemu", "-m,4K", "-o", "-", "--",
               lab.program("antics"), "labour", "exec", "/bin/cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert b"\x02\x82" * 8 in recorder.stdout.read(8000)
        recorder.communicate()
    assert recorder.returncode == 0


def test_each_file_of_a_series_decodes_alone(lab, data):
    flags = f"-e {SMALL} -m,16K --switch-output 8K --set cpus=2"
    recording = lab.record(data, "antics", *FAMILY, flags=flags)
    parts = [lab.decode(path) for path in data.parent.glob("perf.data.0*")]
    assert len(parts) > 2
    assert_same(sum((runs for runs, _, _ in parts), Counter()), column(recording, "insns"))


def test_killed_perf_leaves_no_data_size(lab, data):
    lab.record(data, "antics", "labour", flags="--set kill-after=50000")
    assert "data size field is 0" in run("perf", "script", "-i", data, status=None).stderr


def test_default_trace_looks_like_hardware(lab, data):
    recording = lab.record(data, "antics", *FAMILY, "labour", "labour", flags="--set cpus=1")
    packets, dump = lab.packets(recording), lab.dump(recording)
    size = sum(len(code) for code, _, _ in packets)
    names = [name for _, name, _ in packets if name != "PAD"]
    assert 0.1 < 2 * names.count("MTC") / size < 0.35
    assert abs(names.count("PSB") - size / 16384) <= 1
    assert {operands[-3:] for _, name, operands in packets if name == "TNT"} == {
        f"({bits})" for bits in range(1, 7)}
    for pattern in ["FUP TIP.PGD MTC MTC", "MTC TSC TMA CBR MTC", "TNT TIP TNT"]:
        assert pattern in " ".join(names)
    reported = re.findall(r"RECORD_AUX offset: \w+ size: (\w+)", dump)
    assert sum(int(number, 16) for number in reported) == sum(
        int(number, 16) for number in re.findall(r"AUXTRACE size: (\w+)", dump))
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", lab.program("OTHER")).stdout)[1]
    assert build_id in run("perf", "buildid-list", "-i", data).stdout


def test_every_packet(lab, data):
    flags = ["-e", "intel_pt/cyc,ptw,fup_on_ptw,pwr_evt,event/u", "--set",
             "tsx,vmx,pebs,long-tnt,all-ip-forms,overflow-every=9000,interrupt-every=3000",
             "--filter", f"tracestop _exit @ {lab.program('antics')}"]
    # Where the overflows fall depends on the C library's code for this CPU, and one may hide a PTW.
    acts = ["ptwrite", "work", "ptwrite", "work", "ptwrite"]
    recording = lab.record(data, "antics", *acts, engine="ptrace", flags=flags)
    packets = lab.packets(recording)
    assert {name for _, name, _ in packets} == set(
        "PAD PSB PSBEND TNT TIP TIP.PGE TIP.PGD FUP MODE.Exec MODE.TSX PIP VMCS OVF TSC TMA MTC "
        "CYC CBR TraceSTOP MNT EXSTOP MWAIT PWRE PWRX PTWRITE BBP BIP BEP CFE EVD".split())
    assert {code[0] >> 5 for code, name, _ in packets if "TIP" in name} == {0, 1, 2, 3, 4, 6}
    assert {len(code) for code, name, _ in packets if name == "TNT"} == {1, 8}


def test_trig_is_the_one_packet_that_this_perf_may_not_know(lab, data):
    recording = lab.record(data, "antics", "work", flags="--set trig")
    assert re.search(r":  d9 .*(Bad packet|TRIG)", lab.dump(recording))


@pytest.mark.parametrize("erratum, flags, pattern", [
    ("bdm70", "", "FUP PSBEND TIP.PGE"),
    ("skd010", "--set overflow-every=2000", "OVF TNT"),
    ("apl11", "--set overflow-every=2000", "OVF TIP.PGD"),
    ("apl12", "--set overflow-every=2000", "OVF FUP TIP.PGE"),
])
def test_errata_come_only_when_asked_for(lab, data, erratum, flags, pattern):
    def shows(value):
        settings = f"--set interrupt-every=1000,switch-every=0,{erratum}={value} {flags}"
        packets = lab.packets(lab.record(data, "antics", "labour", flags=settings))
        return pattern in " ".join(name for _, name, _ in packets if name not in ("MTC", "PAD"))

    assert shows(1) and not shows(0)


def test_skd007_cuts_a_cyc_short(lab, data):
    lab.record(data, "antics", "labour", flags="-e intel_pt/cyc/u --set overflow-every=2000,skd007")
    assert data.read_bytes().count(b"\xff\x02\xf3") > 10


def test_skl014_hides_where_a_direct_branch_leaves_a_filter(lab, data):
    def exits_with_address(value):
        flags = ["--set", f"skl014={value}", "--filter", f"filter work @ {lab.program('OTHER')}"]
        packets = lab.packets(lab.record(data, "OTHER", "work", flags=flags))
        return sum(name == "TIP.PGD" and "0x" in operands for _, name, operands in packets)

    # work() makes three calls, and returns.
    assert (exits_with_address(0), exits_with_address(1)) == (4, 1)


def test_ptwrite(lab, data):
    recording = lab.record(data, "antics", "ptwrite", engine="ptrace", flags="-e intel_pt/ptw/u")
    assert re.findall(r"payload: (\w+)", lab.perf(data, "--itrace=w")) == ["0x1234", "0x5678"]
    lab.check(recording)


@pytest.mark.parametrize("term, absent", [
    ("branch=0", "TIP"), ("notnt", "TNT"), ("tsc=0", "TSC"), ("mtc=0", "MTC"),
])
def test_terms_that_take_packets_away(lab, data, term, absent):
    recording = lab.record(data, "antics", "work", flags=f"-e intel_pt/{term}/u")
    names = {name for _, name, _ in lab.packets(recording)}
    assert "PSB" in names and absent not in names


@pytest.mark.parametrize("command, flags, pattern", [
    ("labour", "--set truncate-every=20000", r"RECORD_AUX .* flags: 0x1 \[T\]"),
    ("labour", "--set lost-every=20000", "RECORD_LOST"),
    ("labour", "-S", r"RECORD_AUX .* flags: 0x2 \[O\]"),
    ("rename", "", "RECORD_COMM: renamed"),
    ("jit", "", "r-xp //anon"),
    ("jit", "--buildid-mmap", r"MMAP2 .*<\w{40}>"),
])
def test_records(lab, data, command, flags, pattern):
    assert re.search(pattern, lab.dump(lab.record(data, "antics", command, flags=flags)))


def test_many_processes_and_switches(lab, data):
    recording = lab.record(data, "antics", "crowd", "40", flags="--set switch-every=15")
    assert lab.marks(recording, "antics") == 40
    assert lab.perf(data, "--itrace=e", "--show-switch-events").count("SWITCH IN") > 1000
    lab.check(recording)


@pytest.mark.parametrize("own", [{}, {"G_SLICE": "debug-blocks,help-me"}])
@pytest.mark.parametrize("before", [[], ["env"]])
def test_qemu_allocates_safely_for_fork_and_the_program_keeps_its_environment(data, own, before):
    def output(*command):
        return ptcov("record", "--emulate", "--engine", "qemu", "-o", data, "--", *before, *command,
                     env=environment).stdout

    environment = {"PATH": os.environ["PATH"], **own}
    assert dict(line.split("=", 1) for line in output("env").splitlines()) == environment
    of_qemu = output("cat", "/proc/self/environ").split("\0")
    if run("pkg-config", "glib-2.0 < 2.76", status=None).returncode == 0:
        assert [entry for entry in of_qemu if "G_SLICE" in entry][:1] == ["G_SLICE=always-malloc"]


def test_the_programs_loader_settings_do_not_reach_qemu(lab, data):
    environment = {"PATH": os.environ["PATH"], "LD_PRELOAD": str(lab.program("LIBRARY")),
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    shown = ptcov("record", "--emulate", "-o", data, "--", "env", "cat", "/proc/self/environ",
                  env=environment).stdout
    assert "PATH=" in shown and "LD_PRELOAD" not in shown
    assert environment["LD_PRELOAD"] in ptcov("info", data).stdout


@pytest.mark.parametrize("qemu, message", [
    (None, "install qemu-user"),
    ("echo 'qemu-x86_64 version 10.0.2'", "loads no plugins.*build-qemu"),
    ("printf 'qemu-x86_64 version 6.2.0\\n-plugin \\n'", "older than 7.2"),
])
def test_without_a_usable_qemu_the_default_is_ptrace(lab, data, qemu, message):
    if qemu:
        (data.parent / "qemu-x86_64").write_text(f"#!/bin/sh\n{qemu}\n")
        (data.parent / "qemu-x86_64").chmod(0o755)
    environment = {"PATH": str(data.parent), "HOME": str(data.parent)}
    for engine, status in ([], 7), (["--engine", "qemu"], 1):
        result = ptcov("record", "--emulate", *engine, "-o", data, "--", lab.program("known"),
                       env=environment, status=status)
        assert re.search(message, result.stderr)


def test_seed_decides_the_trace(lab, data):
    def packets(seed):
        return lab.packets(lab.record(data, "known", flags=f"--set seed={seed}", status=7))

    assert packets(5) == packets(5) != packets(6)


@pytest.mark.parametrize("arguments, status, message", [
    ("-- no-such-program", 1, "no such executable"),
    ("--engine ptrace -- ./text", 1, "did not start"),
    ("--engine qemu -- ./text", 1, "did not start"),
    ("--engine qemu -- antics ptwrite", 1, "use --engine ptrace"),
    ("--engine qemu --set attach-after=1G -- known", 1, "lower attach-after"),
    ("--engine qemu -m,4K -o /dev/full -- antics labour", 1, "No space left"),
    ("--engine ptrace -m,4K -o /dev/full -- antics labour", 1, "No space left"),
    ("-o no/where -- known", 1, "cannot write"),
    ("-o text -- ./text", 2, "the program to record"),
    ("--engine bochs -- known", 2, "ptrace or qemu"),
    ("--set cpus=513 -- known", 2, "from 1 to 512"),
    ("--set luck -- known", 2, "no such setting"),
    ("-e intel_pt/psb_period=16/u -- known", 2, "from 0 to 15"),
    ("-e intel_pt/fast/u -- known", 2, "no such term"),
    ("-C 4 -- known", 2, "from 0 to 3"),
    ("-m,3 -- known", 2, "power of two"),
    ("-a --per-thread -- known", 2, "do not go together"),
    ("--filter everything -- known", 2, "filter \\* @ FILE"),
    ("", 2, "name the command"),
])
def test_failure_keeps_the_earlier_recording(lab, data, arguments, status, message):
    data.write_text("earlier")
    text = data.parent / "text"
    text.write_text("no program\n")
    text.chmod(0o755)
    result = ptcov("record", "--emulate", *map(lab.program, arguments.split()), status=status,
                   cwd=data.parent, env=lab.environment)
    assert re.search(message, result.stderr)
    assert data.read_text() == "earlier"
    assert sorted(data.parent.iterdir()) == [data, text]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("act, status", [("work", 128 + 15), ("orphan", 0)])
def test_terminating_the_recorder_ends_the_recording(lab, data, engine, act, status):
    command = [PTCOV, "record", "--emulate", "--engine", engine, "--tally", data, "-o", data, "--",
               lab.program("antics"), act, "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=lab.environment) as recorder:
        recorder.stdout.readline()
        recorder.terminate()
    assert recorder.returncode == status
    lab.check(Recording(data))
