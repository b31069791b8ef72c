"""The commands of docs/guide.md work, and print what it says."""

import contextlib
import os
import re
import shlex
import shutil

from debugging import await_condition, flowing, job
from harness import LAUNCHERS, ROOT, TARRY, run

FAILING = re.compile(r"tarry run .*\./faulty")


def steps():
    """Each command, with the pieces of output that are shown below it."""
    for block in (ROOT / "docs" / "guide.md").read_text().split("```")[1::2]:
        for step in block.split("\n$ ")[1:]:
            command, _, shown = step.partition("\n")
            command = command.replace("mpirun", shlex.join(LAUNCHERS["openmpi"]))
            yield command.replace("mpicc", "mpicc.openmpi"), shown.split("...\n")


def test_each_command_prints_what_the_guide_shows():
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    env = {"PATH": f"{TARRY.parent}:{os.environ['PATH']}", "LC_ALL": "C"}

    def lacking(command, pieces, **options):
        done = run("sh", "-c", command, env=env, **options)
        output = flowing(done.stdout + done.stderr).replace(" at threads ", " at ")
        return [(piece, output) for piece in pieces if flowing(piece) not in output]

    with contextlib.ExitStack() as background:
        for command, pieces in steps():
            if command.endswith("&"):
                launcher = background.enter_context(job(*shlex.split(command[:-1])))
            elif "$!" in command:
                command = command.replace("$!", str(launcher.pid))
                await_condition(lambda: not lacking(command, pieces, status=None))
                background.close()
            else:
                assert lacking(command, pieces, status=None if FAILING.search(command) else 0) == []
