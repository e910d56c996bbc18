"""Every kind of recording decodes to the emulator's own tally. PTCOV_SEEDS=N tries N seeds."""
import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import PTCOV, compile_program, exported, ptcov, record, run

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.sweep)
              for seed in range(2, 1 + int(os.environ.get("PTCOV_SEEDS", "3"))))]
BUSY = "interrupt-every=3000,switch-every=8000"
SMALL = "-e intel_pt/psb_period=0/u"
# One PSB period, with no timestamp inside.
COARSE = "-e intel_pt/mtc=0,psb_period=9/u --set switch-every=0"
ALONE = "static labour labour"
# Threads, a fork, and a second binary at the same addresses, so that a wrong task shows.
FAMILY = "static labour threads fork exec other labour"
REMAP = "remap first.so second.so"
ANTICS = ["emulator/antics.c", "-pthread"]
LIBRARY = ["recording/count.c", "-shared", "-fPIC", "-nostdlib"]
RECIPES = {
    "static": [*ANTICS, "-static", "-O1"],
    "other": [*ANTICS, "-static", "-O0"],
    "narrow": [*ANTICS, "-static", "-O1", "-m32"],
    **{linker: [*ANTICS, f"-fuse-ld={linker}"] for linker in ["bfd", "gold", "lld", "mold"]},
    "new": ["recording/new_instruction.c", "-static", "-D_GNU_SOURCE"],
    "remap": ["recording/remap.c"],
    "first.so": [*LIBRARY, "-O0"],
    "second.so": [*LIBRARY, "-O1"],
    # With DT_INIT and DT_FINI, as libraries usually are.
    "reload": ["recording/reload.c"],
    "a.so": [*LIBRARY[:-1], "-O0"],
    "b.so": [*LIBRARY[:-1], "-O1"],
    "long.so": [*LIBRARY[:-1], "-O1", "-falign-functions=512"],
    "ifunc.so": ["recording/ifunc.c", "-shared", "-fPIC"],
}


class Bench:
    """Records programs, which it builds once, and decodes the recordings."""

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.data, self.counts = folder / "perf.data", folder / "out.counts"
        self.environment = {**os.environ, "HOME": str(folder)}

    def program(self, name):
        if name not in RECIPES:
            return name
        path = self.programs / name
        return path if path.exists() else compile_program(path, *RECIPES[name])

    def record(self, command, flags="", seed=1, **options):
        flags = flags.split() if isinstance(flags, str) else flags
        self.recording = record(self.data, *map(self.program, command.split()),
                                flags=["--set", f"{BUSY},seed={seed}", *flags],
                                env=self.environment, **options)

    def decode(self, *flags, path=None, **options):
        return ptcov(path or self.data, "--counts-only", "-o", self.folder / "out", *flags,
                     env=self.environment, **options)

    def runs(self):
        return as_counter(exported(self.counts, "insns"))

    def tally(self, table="insns"):
        return as_counter(self.recording.tally(table))

    def engines(self):
        """Decodes with each engine and several -j, which must agree. Returns the messages."""
        outputs = set()
        for flags in (["-j1"], ["-j3"], ["-j2", "--decoder", "libipt"]):
            messages = self.decode(*flags).stderr
            outputs.add(self.counts.read_bytes())
        assert len(outputs) == 1
        return messages

    def check_exact(self, says=None):
        messages = self.engines()
        found, expected = self.runs(), self.tally()
        assert_within(found, expected)
        assert_within(expected, found, messages)
        assert exported(self.counts, "branches") == self.recording.tally("branches")
        assert "still running" not in messages
        assert re.search(says, messages) if says else "Lost" not in messages, messages

    def check_honest(self, share):
        """Where the recording cannot settle everything: never too much, and any lack is told."""
        messages = self.engines()
        found, expected = self.runs(), self.tally()
        assert_within(found, self.tally("ran.insns"))
        assert found.total() >= share * expected.total(), messages
        assert not expected - found or "Lost" in messages
        return messages


def as_counter(table):
    return Counter({place: numbers[0] for place, numbers in table.items()})


def assert_within(part, whole, note=""):
    assert whole
    assert [(path, hex(address), part[path, address], whole[path, address])
            for path, address in sorted(part - whole)[:5]] == [], note


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture
def bench(programs, tmp_path):
    return Bench(programs, tmp_path)


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.mark.parametrize("flags, says", [
    ("", None),
    ("--set cpus=1", None),
    ("--set cpus=512,migrate=100", None),
    ("--set switch-mode=1", None),
    ("--set switch-mode=3", None),
    ("-a", "start-up was not seen"),
    ("-C 1-2 --set migrate=100", "start-up was not seen"),
    ("-G tests", "start-up was not seen"),
    ("--set attach-after=50000", "start-up was not seen"),
    ("--per-thread -T", "were not traced"),
    ("-m,4K", None),
    ("-z", None),
    ("--kcore", None),
    ("--buildid-mmap", None),
    ("-e cycles --set hybrid", None),
    ("-e intel_pt//", "kernel or guest code was skipped"),
    ("-e intel_pt/cyc/u", None),
    ("-e intel_pt/noretcomp,psb_period=0,mtc_period=0/u", None),
    ("-e intel_pt/pwr_evt,event,psb_period=5/u", None),
    ("-e intel_pt/cyc/u --set defer-tips,long-tnt,all-ip-forms", None),
    ("--set tsx,vmx,pebs,trig,bdm70", None),
    (f"-S -m,4K {SMALL} --set window-every=1K", "only part of the run"),
    (f"-S -m,4K {SMALL} --set window-every=8K,cpus=1", "only part of the run"),
    ("--aux-sample --set sample-size=4K", "only part of the run"),
    ("--set overflow-every=9000", "overflowed"),
    ("--set overflow-every=9000,cycles=16 -e intel_pt/mtc_period=0/u", "overflowed"),
    (f"{SMALL} --set kill-after=150000 -m,4K", "perf was killed"),
])
def test_recording_modes(bench, seed, flags, says):
    bench.record(FAMILY, flags, seed)
    bench.check_exact(says)


@pytest.mark.parametrize("flags, says", [
    ("--no-switch-events", None),
    ("--per-thread", "were not traced"),
    ("-e intel_pt/tsc=0/u", None),
    ("-e intel_pt/mtc=0/u", None),
    ("--set overflow-every=9000", "overflowed"),
    ("--set overflow-every=9000,skd007 -e intel_pt/cyc/u", "overflowed"),
    ("--set overflow-every=9000,apl11,apl12", "overflowed"),
    ("--set lost-every=20000", "dropped records"),
])
def test_one_program_needs_no_exact_times(bench, seed, flags, says):
    bench.record(ALONE + " threads fork", flags, seed)
    bench.check_exact(says)


@pytest.mark.parametrize("command, status", [
    ("static work spawn exec other work", 0),
    ("static work thread-exec other work", 0),
    ("static signals rename", 0),
    ("static work crash", 139),
    ("static work killed", 137),
    ("narrow signals fork exec static work", 0),
    ("gold work", 0),
    ("lld work", 0),
    ("mold work", 0),
])
def test_timelines(bench, seed, command, status):
    bench.record(command, seed=seed, status=status)
    bench.check_exact()


@pytest.mark.parametrize("command, flags", [("static vdso spawn", ""), ("narrow vdso", ""),
                                            (REMAP, ""),
                                            ("static ptwrite", "-e intel_pt/ptw,fup_on_ptw/u")])
def test_what_needs_the_real_kernel(bench, command, flags):
    bench.record(command, flags, engine="ptrace")
    bench.engines()
    # The tally has the kernel's name for the 32-bit vdso, not perf's.
    assert bench.tally() == Counter({(path.replace("[vdso32]", "[vdso]"), address): count
                                     for (path, address), count in bench.runs().items()})


@pytest.mark.parametrize("command", [FAMILY, REMAP])
@pytest.mark.parametrize("flags", ["-e intel_pt/mtc=0/u", "-e intel_pt/tsc=0/u", "--per-thread",
                                   "--no-switch-events", "--set lost-every=20000"])
def test_coarse_time_and_loss_never_count_too_much(bench, seed, command, flags):
    bench.record(command, flags, seed, status=None)
    bench.check_honest(0.3)


@pytest.mark.parametrize("command", [REMAP, "reload a.so ifunc.so", "reload a.so a.so b.so"])
def test_libraries_that_nothing_tells_apart_are_tallied(bench, command):
    bench.record(command, COARSE, engine="ptrace")
    assert "timestamps cannot tell" in bench.check_honest(0.9)


@pytest.mark.parametrize("libraries", ["a.so b.so a.so", "long.so a.so long.so b.so"])
def test_the_loader_tells_libraries_at_one_address_apart(bench, libraries):
    """long.so has code at addresses where the next library has none."""
    bench.record(f"reload {libraries}", COARSE, engine="ptrace")
    bench.check_exact()


def test_an_interrupt_in_a_finaliser_does_not_hide_the_next_library(bench):
    """Interrupts are so frequent that they hit even the few instructions at DT_INIT and DT_FINI."""
    bench.record("reload long.so a.so long.so b.so",
                 "-e intel_pt/mtc=0,psb_period=11/u --set switch-every=0,interrupt-every=3",
                 engine="ptrace")
    bench.check_exact()


def test_a_pid_is_used_again(bench, seed):
    script = "; ".join(f"{bench.program(name)} work" for name in ["static", "other"] * 2)
    bench.recording = record(bench.data, "sh", "-c", script, env=bench.environment,
                             flags=["--set", f"{BUSY},seed={seed},reuse-pids"])
    bench.check_exact()
    assert len(set(re.findall(r"^ +process (\d+)", ptcov("info", bench.data).stdout, re.M))) == 2


def test_a_wrong_outcome_before_an_abort_credits_nothing(bench, seed):
    bench.record("static labour", "--set tsx,bdm64", seed)
    messages = bench.engines()
    assert_within(bench.runs(), bench.tally())
    assert bench.runs().total() > 0.999 * bench.tally().total()
    truth, found = bench.recording.tally("branches"), exported(bench.counts, "branches")
    for place, (taken, not_taken) in found.items():
        assert taken <= truth[place][0] and not_taken <= truth[place][1]
    withheld = sum(map(sum, truth.values())) - sum(map(sum, found.values()))
    assert messages.count("Lost") == bool(withheld)
    assert not withheld or re.search(rf"Lost: a CPU erratum.*\({withheld} time", messages)


def test_gaps_are_counted_and_not_passed_off_as_measured(bench):
    bench.record("static labour", "--set overflow-every=9000")
    messages = bench.decode("--max-loss", 0, status=4).stderr
    overflows = re.search(r"overflowed \((\d+) times", messages)[1]
    assert f"Trace loss: {overflows} gaps of unknown size, in " in messages


def test_the_start_of_a_snapshot_is_no_loss(bench):
    bench.record("static labour labour", f"-S -m,4K {SMALL} --set window-every=8K,cpus=1")
    assert "Snapshot mode" in bench.decode("--max-loss", 0).stderr


def test_a_split_without_ptwrites_is_warned_of(bench):
    bench.record("static work")
    assert "intel_pt/ptw/u" in bench.decode("--split-by", "ptwrite").stderr


def test_another_binary_without_a_build_id_is_told(bench):
    program = bench.folder / "program"
    compile_program(program, *RECIPES["static"], "-Wl,--build-id=none")
    record(bench.data, program, "labour", env=bench.environment)
    compile_program(program, *RECIPES["other"], "-Wl,--build-id=none")
    messages = bench.decode().stderr
    assert f"{program}: could not be verified" in messages and "its counts are wrong" in messages


def test_an_overflow_with_no_fup_after_it(bench, seed):
    """Erratum SKD010. The decoder may resume later than the tally does."""
    bench.record(ALONE + " threads fork", "--set overflow-every=9000,skd010", seed)
    assert "overflowed" in bench.check_honest(0.8)


def test_an_exec_that_nothing_dates_is_tallied(bench, seed):
    bench.record("static labour exec other labour", "--per-thread --set switch-every=0", seed)
    assert "add -T to --per-thread" in bench.check_honest(0)


def test_generated_code_is_tallied_and_passed(bench, seed):
    bench.record("static jit labour", seed=seed)
    assert "anonymous memory" in bench.check_honest(0.99)


@pytest.mark.parametrize("engine", ["qemu", "ptrace"])
def test_an_instruction_that_zydis_4_0_lacks(bench, engine):
    bench.record("new", engine=engine)
    bench.check_exact()


def test_a_lost_mapping(bench, seed):
    bench.record("bfd labour", "--set lose-mmap=1", seed)
    assert "no recorded mapping" in bench.check_honest(0.5)


@pytest.mark.parametrize("text, flags", [("filter * @ {0}", []),
                                         ("filter mark @ {0},filter descend @ {0}", []),
                                         ("filter mark @ {0}", ["--set", "skl014"])])
def test_filters(bench, seed, text, flags):
    bench.record("bfd labour", ["--filter", text.format(bench.program("bfd")), *flags], seed)
    bench.check_exact("address filter")


def test_code_after_a_tracestop_is_not_called_missed(bench, seed):
    bench.record("static labour", ["--filter", f"tracestop mark @ {bench.program('static')}"], seed)
    bench.check_exact("could stop the trace")
    # parse_action() in perf's auxtrace.c shortens the word.
    assert re.search(rb"(?<!trace)stop 0x\w+/0x\w+@", bench.data.read_bytes())


@pytest.mark.parametrize("name, flags", [("static", ["--engine=qemu"]),
                                         ("renamed", ["--engine=ptrace", "--buildid-mmap"])])
def test_a_file_that_was_deleted_before_it_was_mapped(bench, name, flags):
    """Found by name or by build id; recorded without the right to open /proc/PID/map_files."""
    program = shutil.copy(bench.program("static"), bench.folder / name)
    plain_user = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    with open(program) as held:
        os.unlink(program)
        run(*plain_user, PTCOV, "record", "--emulate", *flags, "-o", bench.data, "--",
            f"/proc/self/fd/{held.fileno()}", "work", env=bench.environment,
            pass_fds=[held.fileno()])
    bench.decode("--binary", bench.program("static"), "--max-loss", 0)
    assert {path for path, _ in bench.runs()} == {str(program)}


@pytest.mark.parametrize("flags", ["", "-z"])
def test_the_files_of_switch_output_are_one_recording(bench, seed, flags):
    bench.record(FAMILY, f"{SMALL} -m,16K --switch-output 8K {flags}", seed)
    assert "Lost" not in bench.engines()
    assert bench.runs() == bench.tally("ran.insns")
    last = max(bench.folder.glob("perf.data.0*"))
    message = bench.decode(path=last, status=1 if flags else 0).stderr
    assert "without its time stamp" in message and "damaged" not in message


def test_switch_output_whose_perf_was_killed(bench, seed):
    bench.record(FAMILY, f"{SMALL} -m,4K --switch-output 4K --set kill-after=150000", seed)
    assert bench.data.read_bytes()[:8] == bytes(8)
    assert "perf was killed" in bench.engines()
    assert_within(bench.tally(), bench.runs())
    assert_within(bench.runs(), bench.tally("ran.insns"))


@pytest.mark.parametrize("flags", [
    "", SMALL, "-e intel_pt//", "-e intel_pt/cyc,pwr_evt/u --set defer-tips,long-tnt,all-ip-forms"])
def test_all_trace_that_a_full_buffer_left_is_counted(bench, seed, flags):
    """The tally counts from the restart on, although no PSB follows it for a long time."""
    bench.record(FAMILY, f"{flags} --set truncate-every=20000", seed)
    bench.check_exact("buffer was full")


@pytest.mark.parametrize("flags", ["-e intel_pt/tsc=0/u", "-e intel_pt/mtc=0/u", "--per-thread"])
def test_a_restart_with_coarse_time_never_counts_too_much(bench, seed, flags):
    bench.record(FAMILY, f"{flags} --set truncate-every=20000", seed)
    bench.check_honest(0.3)


def piped(bench, *flags):
    return [PTCOV, "record", "--emulate", "--engine", "qemu", "--tally", bench.data, "-o", "-",
            "--set", BUSY, *flags, "--", *map(bench.program, FAMILY.split())]


@pytest.mark.parametrize("flags", [[], ["-z", "--set", "switch-mode=1"], ["--per-thread", "-T"]])
def test_a_live_pipe(bench, flags):
    bench.record("static")
    with subprocess.Popen(piped(bench, "-m,4K", *flags), stdout=subprocess.PIPE) as recorder:
        bench.decode("--max-loss", 0, path="-", stdin=recorder.stdout)
    assert bench.runs() == bench.tally()


@pytest.mark.parametrize("flag, values", [("--cpu", ["0", "1-3"]), ("--comm", ["static", "other"]),
                                          ("--pid", "process"), ("--tid", "thread")])
def test_selections_part_the_run(bench, flag, values):
    bench.record(FAMILY)
    if isinstance(values, str):
        values = set(re.findall(rf"^ +{values} (\d+)", ptcov("info", bench.data).stdout, re.M))
    total = Counter()
    for value in values:
        assert "selected" in bench.decode(flag, value).stderr
        total += bench.runs()
    assert len(values) > 1 and total == bench.tally()


def test_a_selection_that_matches_nothing_says_so(bench):
    bench.record("static work")
    assert "no code ran in the selected part" in bench.decode("--comm", "absent", status=1).stderr


def test_a_time_range(bench):
    bench.record("static labour exec other labour")
    start = re.search(r"thread \d+ +other +(\S+)", ptcov("info", bench.data).stdout)[1]
    bench.decode("--time", f"{start},")
    assert bench.runs() == Counter({place: count for place, count in bench.tally().items()
                                    if place[0].endswith("other")})


@pytest.mark.parametrize("pipe_format", [False, True])
def test_a_cut_at_any_byte_is_told_and_never_counts_too_much(bench, seed, pipe_format):
    flags = f"{SMALL} -m,16K --set migrate=100"
    bench.record(FAMILY, flags, seed)
    whole = bench.data.read_bytes()
    if pipe_format:
        whole = subprocess.run(piped(bench, *flags.split()), capture_output=True).stdout
    truth, partial = bench.tally("ran.insns"), 0
    rounds = [match.start() for match in re.finditer(b"D\0\0\0\0\0\x08\0", whole)]
    sizes = random.Random(seed).sample(range(len(whole)), 24)
    for size in sizes + rounds[-3:] + [end + 8 for end in rounds[-3:-1]] + [len(whole) - 1]:
        bench.data.write_bytes(whole[:size])
        result = bench.decode(status=None)
        assert result.returncode in (0, 1) and str(bench.data) in result.stderr, size
        if result.returncode == 0:
            assert "cut short" in result.stderr, size
            assert_within(bench.runs(), truth, size)
            partial += 1
    assert partial > 12
