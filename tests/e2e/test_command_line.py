"""What every command shares: help, suggestions, completion and the man page."""
import os
import re
import shlex

import pytest
from harness import BUILD, PTCOV, ROOT, ptcov, run


def table(kind, *command):
    rows = (line.split("\t") for line in ptcov(*command, "--help-table").stdout.splitlines())
    return [row[1:] for row in rows if row[0] == kind]


@pytest.fixture(scope="module")
def commands():
    """The options of each command, by its words."""
    names = [()] + [tuple(name.split()) for name, _ in table("command")]
    return {name: [f"--{option}" for option, *_ in table("option", *name)] for name in names}


def test_help_fits_a_screen_and_ends_with_an_example(commands):
    for command, options in commands.items():
        lines = ptcov(*command, "--help").stdout.splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 100, command
        assert lines[-2] == "Example:" and "ptcov-perf" in lines[-1], command
        words = re.split(r"[\s=]", ptcov(*command, "--help-all").stdout)
        assert set(options) <= set(words), command


def test_help_is_also_a_word():
    for command in ([], ["profile", "show"]):
        assert ptcov("help", *command).stdout == ptcov(*command, "--help").stdout


def test_top_level_help_lists_the_commands():
    assert set(re.split(r"[\s,]+", ptcov("-h").stdout)) >= {
        "export", "record", "info", "profile", "merge", "report", "explain", "diff", "who-covers",
        "select", "bundle", "doctor", "import"}


@pytest.mark.parametrize("typed, meant", [
    ("exprot --format lcov", "'export'"), ("reprt", "'report'"), ("who", "'who-covers'"),
    ("profile shwo", "show"), ("--sym-fs=x", "--symfs"), ("--count-only", "--counts-only"),
    ("export --fromat lcov", "--format"), ("-symfs x", "--symfs"), ("--hlep", "--help")])
def test_the_nearest_spelling_is_suggested(typed, meant, tmp_path):
    message = ptcov(*typed.split(), status=2, cwd=tmp_path).stderr
    assert re.search(f"did you mean .*{meant}", message)


def test_nothing_far_is_suggested_and_a_file_is_no_slip(tmp_path):
    assert "did you mean" not in ptcov("--xyzzy", status=2).stderr
    (tmp_path / "reprt").touch()
    assert "did you mean" not in ptcov("reprt", status=1, cwd=tmp_path).stderr
    assert "\x1b" not in ptcov("--\x1b[2J", status=2).stderr


@pytest.mark.parametrize("typed, message", [
    (["report", "--allow-empty-patch=false"], "takes no value"), (["--html", ""], "path is empty"),
    (["report", "--output="], "path is empty"), (["-j=0"], "'0' is not a number"),
    (["-j0"], "'0' is not a number"), (["--symfs"], "needs a value")])
def test_a_value_is_never_taken_for_another(typed, message, tmp_path):
    assert message in ptcov(*typed, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("flag", ["-sparse=false", "--sparse=0", "-sparse=TRUE", "-sparse"])
def test_llvms_flags_take_a_truth_value(flag, tmp_path):
    (tmp_path / "in").write_text("ran\n1\n1\n1\nidle\n2\n1\n0\n")
    words = ["merge", "-text", flag, "-o=-", tmp_path / "in"]
    assert ptcov("profile", *words).stdout == run("llvm-profdata-14", *words).stdout


def test_version_names_ours_and_libipts():
    header = run("gcc", "-E", "-dM", "-include", "intel-pt.h", "-x", "c", "/dev/null").stdout
    libipt = ".".join(re.search(rf"LIBIPT_VERSION_{part} (\d+)", header)[1]
                      for part in ("MAJOR", "MINOR", "PATCH"))
    ours = re.search(r"VERSION := (\S+)", (ROOT / "Makefile").read_text())[1]
    assert ptcov("--version").stdout == f"ptcov-perf {ours}\nlibipt {libipt}\n"


def render(page):
    result = run("man", "--warnings", "--nh", "-l", BUILD / page,
                 env=dict(os.environ, MANWIDTH="200", LC_ALL="C"))
    assert not result.stderr
    return result.stdout


def test_the_man_page_has_every_command_and_option(commands):
    sections = re.split(r"\n +ptcov-perf ([a-z -]*?) ?\[OPTION", render("ptcov-perf.1"))[1:]
    described = dict(zip(sections[::2], sections[1::2]))
    for command, options in commands.items():
        assert set(options) <= set(described[" ".join(command)].split()), command


def test_the_library_page_has_every_function():
    declared = re.findall(r"\bptcov_\w+\((?!\))", (ROOT / "plugin/include/ptcov.h").read_text())
    assert set(declared) == set(re.findall(r"\bptcov_\w+\((?!\))", render("libptcov.3")))


def complete_in_bash(words, folder):
    script = f"""
        source {shlex.quote(str(ROOT))}/packaging/completion/bash
        COMP_WORDS=("$@")
        COMP_CWORD=$(($# - 1))
        _ptcov_perf "$1" "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return run("bash", "-c", script, "bash", PTCOV, *words, cwd=folder).stdout.split()


def complete_in_zsh(words, folder):
    """Types the words and a tab into a real zsh, which prints each match that it is offered."""
    (folder / "_ptcov-perf").write_bytes((ROOT / "packaging/completion/zsh").read_bytes())
    (folder / ".zshrc").write_text("""
        fpath=($ZDOTDIR $fpath)
        autoload -U compinit && compinit -u -D
        compadd() {
            local -a found
            [[ ${@[1,(i)(-|--)]} == *-[OAD]\\ * ]] && { builtin compadd "$@"; return }
            builtin compadd -O found "$@"
            print -rl -- $found >>$ZDOTDIR/matches
            builtin compadd "$@"
        }
        finish() { _main_complete; exit }
        zle -C finish complete-word finish
        bindkey '^I' finish
    """)
    script = 'zmodload zsh/zpty; zpty shell zsh -d -i; zpty -wn shell "$1\t"; zpty -r shell'
    run("zsh", "-fc", script, "zsh", " ".join([shlex.quote(str(PTCOV)), *words]), cwd=folder,
        env=dict(os.environ, ZDOTDIR=str(folder), TERM="xterm"), status=None, timeout=60)
    return (folder / "matches").read_text().split()


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh])
@pytest.mark.parametrize("words, expected", [
    (["exp"], {"explain", "export"}),
    (["profile", "s"], {"show"}),
    (["export", "--for"], {"--format"}),
    (["perf.data", "--decoder", ""], {"fast", "libipt"}),
    (["export", "--format", "l"], {"llvm", "lcov", "lcov-per-test"}),
    (["report", "--list", "un"], {"unknown", "unlinked"}),
])
def test_completion(complete, words, expected, tmp_path):
    assert set(complete(words, tmp_path)) == expected
