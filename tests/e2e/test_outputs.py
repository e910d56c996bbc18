"""Outputs behave as those of the shell's '>' do, and never overwrite an input."""
import os
import re
import shutil
import stat
import struct
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import PTCOV, compile_program, ptcov, record, run
from library_support import APP
from output_support import WRITERS, build_interfere, copy_inputs, make_inputs

ONE_FILE = [command for command, files in WRITERS.items() if files == ["out"]]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(autouse=True)
def folder(inputs, tmp_path, monkeypatch):
    copy_inputs(inputs, tmp_path)
    monkeypatch.chdir(tmp_path)


def write(command, output="out", **options):
    return ptcov(*command.split(), "-o", output, umask=0o022, **options)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("command", WRITERS)
def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(command):
    write(command)
    assert {mode(name) for name in WRITERS[command]} == {0o644}
    for wanted in 0o600, 0o664:
        for name in WRITERS[command]:
            os.chmod(name, wanted)
        write(command)
        assert {mode(name) for name in WRITERS[command]} == {wanted}


def test_an_old_file_keeps_its_access_list():
    """With such a list, the mode's group bits are its mask, and not the group's rights."""
    owner, user, group, mask, other = 1, 2, 4, 0x10, 0x20
    rights = [(owner, 6, -1), (user, 4, 1234), (group, 0, -1), (mask, 4, -1), (other, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in rights)
    Path("out").touch()
    try:
        os.setxattr("out", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no access lists")
    write("report in.counts")
    assert os.getxattr("out", "system.posix_acl_access") == acl


@pytest.mark.parametrize("command", WRITERS)
def test_links_are_followed_whether_or_not_the_file_exists(command):
    os.mkdir("store")
    for name in WRITERS[command]:
        os.symlink(f"store/link-{name}", name)
        os.symlink(name, f"store/link-{name}")
    for _ in "made", "replaced":
        write(command)
        for name in WRITERS[command]:
            assert Path(name).is_symlink() and Path("store", name).read_bytes() != b"old"
            Path("store", name).write_bytes(b"old")


def test_a_loop_of_links_is_refused():
    os.symlink("out", "out")
    assert "symbolic links" in write("report in.counts", status=1).stderr
    assert os.readlink("out") == "out"


@pytest.mark.parametrize("command", ONE_FILE)
def test_a_descriptor_is_written_where_it_stands(command):
    write(command)
    with open("log", "wb", buffering=0) as log:
        log.write(b"before")
        write(command, f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
        subprocess.run([PTCOV, *command.split(), "-o", "/dev/stdout"], stdout=log, check=True)
        log.write(b"after")
    assert Path("log").read_bytes() == b"before" + 2 * Path("out").read_bytes() + b"after"


def test_the_longest_name_works():
    write("report in.counts", "n" * 255)
    assert Path("n" * 255).stat().st_size


@pytest.fixture(scope="module")
def interfere(tmp_path_factory):
    return build_interfere(tmp_path_factory.mktemp("interfere"))


@pytest.mark.parametrize("command", WRITERS)
def test_every_file_is_on_the_disk_before_any_replaces_an_old_one(interfere, command):
    write(command)
    log = write(command, env=dict(os.environ, LD_PRELOAD=str(interfere), SHOW_CALLS="1",
                                  ASAN_OPTIONS="verify_asan_link_order=0")).stderr
    count = len(WRITERS[command])
    assert re.findall("call: (fsync|rename)", log) == ["fsync"] * count + ["rename"] * count


@pytest.mark.parametrize("alias", [os.link, os.symlink])
@pytest.mark.parametrize("command", WRITERS)
def test_an_input_is_recognised_under_another_name(command, alias):
    victim = Path(command.split()[-1])
    whole = victim.read_bytes()
    alias(victim, WRITERS[command][0])
    assert "an input" in write(command, status=2).stderr
    assert victim.read_bytes() == whole


@pytest.fixture(scope="module")
def scattered(tmp_path_factory):
    """A recording in parts, of a binary whose DWARF is in a debug file and a .dwo file."""
    folder = tmp_path_factory.mktemp("scattered")
    shutil.copy(APP, folder / "app.c")
    compile_program(folder / "app", folder / "app.c", "-static", "-gsplit-dwarf")
    run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=folder)
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app", cwd=folder)
    record(folder / "p.data", folder / "app", flags=["-m,4K", "--switch-output", "2K"])
    (folder / "new.diff").write_text("--- /dev/null\n+++ b/app.c\n@@ -0,0 +1,1 @@\n+x\n")
    return folder


@pytest.mark.parametrize("command, victim", [
    *((command, victim) for command in ("export -f lcov p.data", "report p.data", "bundle p.data")
      for victim in ("app", "app.debug", "*.dwo", "p.data.[0-9]*")),
    ("export -f lcov p.data", "app.c"), ("report p.data", "app.c"), ("merge p.data", "app"),
    ("report --patch new.diff --allow-empty-patch p.data", "new.diff")])
def test_no_file_that_is_read_on_the_way_is_overwritten(scattered, command, victim):
    path = min(scattered.glob(victim))
    whole = path.read_bytes()
    assert "an input" in write(command, path, status=2, cwd=scattered).stderr
    assert path.read_bytes() == whole


def test_the_main_job_spares_a_source_and_then_writes_nothing(scattered, tmp_path):
    os.symlink(scattered / "app.c", "out.profdata")
    assert "an input" in write("p.data", tmp_path / "out", status=2, cwd=scattered).stderr
    assert (scattered / "app.c").read_bytes() == APP.read_bytes()
    assert not Path("out.counts").exists()


def test_a_bundle_and_standard_input_are_inputs_too():
    write("bundle perf.data", "packed")
    assert "an input" in write("report packed", "packed", status=2).stderr
    with open("in.info") as tracefile:
        assert "an input" in write("import -", "in.info", status=2, stdin=tracefile).stderr


def test_a_file_that_a_search_merely_passes_is_no_input():
    os.rename("spin", "moved")
    for _ in "made", "replaced":
        write("--search-dir . in.counts")


@pytest.mark.parametrize("recording, binary, old, expected", [
    (0o644, 0o755, None, 0o644), (0o600, 0o755, None, 0o600), (0o644, 0o700, None, 0o600),
    (0o644, 0o750, None, 0o640), (0o600, 0o755, 0o666, 0o600), (0o644, 0o755, 0o600, 0o600)])
def test_a_bundle_is_as_private_as_its_most_private_member(recording, binary, old, expected):
    os.chmod("perf.data", recording)
    os.chmod("spin", binary)
    if old:
        Path("out").touch()
        os.chmod("out", old)
    write("bundle perf.data")
    assert mode("out") == expected
    run("zstd", "-dq", "out", "-o", "out.tar")
    with tarfile.open("out.tar") as archive:
        assert not any(member.mode & 0o044 & ~(recording & binary) for member in archive)
