"""What bash offers after a tab."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import TARRY, VERBS, run, tarry

SCRIPT = TARRY.parents[1] / "share/bash-completion/completions/tarry"


def offers(*words):
    code = 'COMP_WORDS=(tarry "$@"); COMP_CWORD=$#; . "$0"; _tarry; echo "${COMPREPLY[@]}"'
    return run("bash", "-c", code, SCRIPT, *words).stdout.split()


def test_every_verb_is_offered():
    assert set(VERBS) <= set(offers(""))
    assert offers("rep") == ["report"]


@pytest.mark.parametrize("verb", VERBS)
def test_the_options_are_those_in_help(verb):
    listed = re.findall(r"^  (?:-\w,|   ) (--\S+)", tarry(verb, "--help").stdout, re.MULTILINE)
    assert offers(verb, "--") == listed


@pytest.mark.parametrize(
    "words, expected",
    [
        (["report", "--view", "top-"], ["top-down"]),
        (["report", "-j", "2", "-f", "t"], ["text", "tsv"]),
        (["report", "--detail", "=", "lo"], ["loops"]),
        (["diff", "a", "b", "--scaling", "="], ["strong", "weak"]),
        (["report", "--jobs", ""], []),
        (["report", ""], []),
        (["run", "-o", "out", "--quie"], ["--quiet"]),
        (["run", "./app", "--quie"], []),
        (["run", "--", "--quie"], []),
    ],
)
def test_values_and_the_end_of_options(words, expected):
    assert offers(*words) == expected


def test_a_real_shell_completes_options_and_files():
    open("an-experiment", "w").close()
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["bash", "--norc", "-i"], stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    ) as shell:
        os.write(ours, f". '{SCRIPT}'; tarry() {{ echo \"<$*>\"; }}\n".encode())
        os.write(ours, b"tarry rep\t--vi\tbott\tan-e\t\nexit\n")
        seen = b""
        while b"an-experiment>" not in seen and select.select([ours], [], [], 20)[0]:
            seen += os.read(ours, 4096)
        shell.kill()
    assert b"<report --view bottom-up an-experiment>" in seen
