"""What all verbs do alike."""

import re

import pytest

from harness import TARRY, VERBS, run, tarry

each_verb = pytest.mark.parametrize("verb", VERBS)


def bad_usage(verb):
    return 125 if verb in ("run", "stat") else 2


@each_verb
def test_an_empty_value_is_refused(verb):
    for option in re.findall(r"^ +(?:-\w, )?(--\S+) [A-Z]", tarry(verb, "-h").stdout, re.M):
        assert f"{option} needs a value" in tarry(verb, option, "", status=bad_usage(verb)).stderr


@each_verb
def test_help_fits_a_terminal(verb):
    assert [line for line in tarry(verb, "--help").stdout.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize("arguments", ["info", "run --help", "structure /bin/true"])
def test_output_that_cannot_be_written_is_an_error(arguments):
    done = run("sh", "-c", f'"$0" {arguments} >/dev/full', TARRY, status=1)
    assert done.stderr == "tarry: cannot write the output: No space left on device\n"


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ("analyse", "did you mean analyze?"),
        ("./app", "tarry run ./app"),
        ("report --formt=tsv", "unknown option '--formt'; did you mean --format?"),
        ("structure --format jsn", "did you mean json? Choose text, json, asm or dot"),
        ("score --sort size", "unknown --sort 'size'; choose maxbuffer"),
    ],
)
def test_a_slip_gets_advice(arguments, advice):
    assert advice in tarry(*arguments.split(), status=2).stderr
