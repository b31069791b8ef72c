"""Job control in a real terminal works as it does without tarry."""

import os
import pty
import select
import signal
import subprocess
import time

import pytest

from harness import TARRY

pytestmark = pytest.mark.unsanitized
RUN = f"{TARRY} run --quiet"


class Shell:
    def __init__(self):
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            os.execvpe("bash", ["bash", "--norc", "-i"], {**os.environ, "PS1": "prompt> "})
        self.unread = ""
        self.expect("prompt> ")

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        return self

    def expect(self, text):
        deadline = time.monotonic() + 30
        while text not in self.unread:
            assert time.monotonic() < deadline, f"no {text!r} in {self.unread!r}"
            if select.select([self.terminal], [], [], 0.1)[0]:
                self.unread += os.read(self.terminal, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before


@pytest.fixture
def shell():
    shell = Shell()
    yield shell
    os.close(shell.terminal)
    os.waitpid(shell.pid, 0)


@pytest.mark.parametrize("wrapper", ["", "timeout 60"], ids=["same group", "group of its own"])
def test_keys_reach_the_program(shell, wrapper):
    script = "echo re$((1))ady; read a; echo got $a; read a; echo got $a; exec sleep 60"
    shell.type(f"{RUN} {wrapper} sh -c '{script}'\n").expect("re1ady")
    shell.type("one\n").expect("got one")
    shell.type("\x1a").expect("Stopped")
    shell.type("fg\n").expect("sleep 60")
    shell.type("two\n").expect("got two")
    shell.type("\x03").expect("prompt> ")
    shell.type("echo status $?\n").expect("status 130")


def test_interrupt_reaches_a_group_that_never_reads(shell):
    shell.type(f"{RUN} timeout 60 sh -c 'echo re$((1))ady; exec sleep 60'\n").expect("re1ady")
    shell.type("\x03").expect("prompt> ")


def test_a_program_that_stops_itself_can_be_continued_by_its_pid(shell):
    shell.type(f"{RUN} sh -c 'echo $$ >pid; kill -STOP $$; exit 7'\n").expect("Stopped")
    with open("pid") as file:
        os.kill(int(file.read()), signal.SIGCONT)
    shell.type("while jobs | grep -q -e Stopped -e Running; do sleep 0.1; jobs; done\n")
    shell.expect("Exit 7")


def test_a_descriptor_that_the_program_closes_is_closed():
    reader, writer = os.pipe()
    command = [*RUN.split(), "bash", "-c", f"exec >&- {writer}>&-; read line"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, pass_fds=[writer], **pipes) as job:
        os.close(writer)
        for end in [reader, job.stdout.fileno()]:
            assert select.select([end], [], [], 30)[0] and os.read(end, 1) == b""
        job.communicate(b"\n")
    os.close(reader)
    assert job.returncode == 0
