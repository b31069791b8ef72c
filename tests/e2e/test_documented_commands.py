"""Each command in the README, the manual and --help works. test_guide.py also checks output."""

import contextlib
import os
import re
import shlex
import shutil

import pytest

from debugging import job, ready_job
from harness import LAUNCHERS, PAGES, PROGRAMS, TARRY, VERBS, mpirun, run, tarry

pytestmark = pytest.mark.unsanitized

COMMAND = re.compile(r"^ *(?:\$ (.+)|((?:\w+=\S+ )*(?:tarry|mpirun|srun) .+))$", re.M)
LAUNCHER = re.compile(r"\b(?:mpirun -n (\d+)|srun)(?= )")
SERVES = re.compile(r"tarry view(?!.* -o )")

# These need what not every machine has, so only their command line is checked.
DEMANDING = re.compile(r"cycles|instructions|PAPI_|--preset|ipc|miss|gpu_time|5f3a9c01|core\.")
LEFT_OUT = re.compile(r"flux run|\| dot |part-\*")

# What the commands name, and the sample that stands for it.
EXPERIMENTS = "EXPERIMENT after before main-1 main-2 patch-1 patch-2 run-1 run-2 run-3".split()
COPIES = {
    **dict.fromkeys(EXPERIMENTS, "on-4"),
    **dict.fromkeys(["hybrid", "libsolver.so", "plume"], "app"),
    "solver.cpp": "app.c",
    "scorep.filter": "my.filter",
}


def commands_in(text):
    return [prompted or plain for prompted, plain in COMMAND.findall(text)]


def code_of(page):
    blocks = re.findall(r"^```.*?^```|(?:^    [^\n]*\n)+", page.read_text(), re.M | re.S)
    return "\n".join(blocks)


SOURCES = {page.name: commands_in(code_of(page)) for page in PAGES if page.name != "guide.md"}
for verb in VERBS:
    SOURCES[f"{verb} --help"] = commands_in(tarry(verb, "--help").stdout.split("Examples:")[1])


@pytest.fixture(scope="module")
def samples(tmp_path_factory, build):
    folder = tmp_path_factory.mktemp("samples")
    shutil.copy(build("manual/app.c", cc="mpicc.openmpi"), folder / "app")
    shutil.copy(PROGRAMS / "manual/app.c", folder)
    (folder / "script.py").write_text("sum(range(3000000))\n")
    (folder / "script").write_text("break solve\ncontinue\n")
    (folder / "my.filter").write_text(
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE step SCOREP_REGION_NAMES_END"
    )
    for command in (
        [*mpirun(1), TARRY, *"run --quiet -o on-4 ./app".split()],
        [*mpirun(2), TARRY, *"run --quiet -o on-16 ./app".split()],
        [*mpirun(3), TARRY, *"run --quiet -o on-64 ./app".split()],
        [TARRY, *"export on-16 --to cube -o profile.cubex".split()],
        [TARRY, *"export on-16 --to otf2 -o trace".split()],
        ["sh", "-c", "mv trace/* . && rmdir trace"],
        ["javac", "-d", ".", PROGRAMS / "manual/App.java"],
        "jar cfe app.jar App App.class".split(),
    ):
        run(*command, cwd=folder)
    return folder


def lay_out(samples, commands):
    """Copies all that the commands do not write themselves before they read it."""
    for name in [*sorted(os.listdir(samples)), *COPIES]:
        first = re.search(rf"(-o )?(?<![\w.-]){re.escape(name)}(?![\w.-])", "\n".join(commands))
        if not (first and first[1]):
            run("cp", "-r", samples / COPIES.get(name, name), name)
    run(*mpirun(2), TARRY, *"run --quiet -o newest -e page-faults".split(), samples / "app")


def on_this_machine(command):
    def launcher(match):
        return shlex.join([*LAUNCHERS["openmpi"], "-n", "1" if match[1] == "1" else "2"])

    return LAUNCHER.sub(launcher, command).replace("mpicc", "mpicc.openmpi")


@pytest.mark.parametrize("source", [name for name, commands in SOURCES.items() if commands])
def test_the_commands_work(source, samples):
    lay_out(samples, SOURCES[source])
    switch = TARRY.parents[1] / "lib/tarry/switch"
    env = {"PATH": f"{TARRY.parent}:{switch}:{os.environ['PATH']}"}
    for command in SOURCES[source]:
        if LEFT_OUT.search(command):
            continue
        with contextlib.ExitStack() as background:
            if re.search(r"\bPID\b|pgrep", command):
                sleeper = background.enter_context(ready_job("sh", "-c", "echo ready; read line"))
                command = re.sub(r"\bPID\b|\$\(pgrep \w+\)", str(sleeper.pid), command)
            if SERVES.match(command):
                words = shlex.split(re.sub(r"--port \d+", "", command), comments=True)
                server = background.enter_context(job(TARRY, *words[1:]))
                assert server.stdout.readline().startswith("http://127.0.0.1:")
                continue
            done = run("sh", "-c", on_this_machine(command), env=env, status=None, input="")
            assert done.returncode == 0 or DEMANDING.search(command), (command, done.stderr)
            assert "--help')" not in done.stderr
