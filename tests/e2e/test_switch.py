"""Other tools' commands, in lib/tarry/switch."""

import os
import pathlib
import re

import pytest

from harness import PROGRAMS, ROOT, TARRY, Result, mpirun, run

SWITCH = TARRY.parents[1] / "lib/tarry/switch"


@pytest.fixture(autouse=True)
def old_commands_first(monkeypatch):
    monkeypatch.setenv("PATH", f"{SWITCH}:{os.environ['PATH']}")


def plan(command, **env):
    """What `scan` would run."""
    shown = run("scan", "-n", *command.split(), env=env).stdout
    return re.sub(r" --output scorep_\S*", "", re.sub(r"\S*bin/tarry", "tarry", shown))


@pytest.mark.parametrize(
    "command, env, expected",
    [
        ("true -t", {}, "tarry run -- true -t"),
        ("-qt -edir true", {}, "tarry run --trace --output dir -- true"),
        ("mpirun -n 2 true x", {}, "mpirun -n 2 tarry run -- true x"),
        ("mpirun --map-by sh --oversubscribe true", {}, "sh --oversubscribe tarry run -- true"),
        ("mpirun --mca agent /bin/sh true", {}, "agent /bin/sh tarry run -- true"),
        ("srun env -- true", {"SCAN_TARGET": "true"}, "srun env tarry run -- true"),
        ("srun -n2 -- ./later", {}, "srun -n2 tarry run -- ./later"),
        ("go 4 true", {"SCAN_MPI_LAUNCHER": "go"}, "go 4 tarry run -- true"),
        ("mpirun true : -n 3 sh", {}, "mpirun tarry run -- true : -n 3 tarry run -- sh"),
        ("true", {"SCOREP_ENABLE_TRACING": "Yes"}, "tarry run --trace -- true"),
        ("true", {"SCOREP_ENABLE_TRACING": "false"}, "tarry run -- true"),
        ("true", {"SCOREP_METRIC_PAPI": "A;B"}, "run --event A --event B -- true"),
        ("-e b true", {"SCOREP_EXPERIMENT_DIRECTORY": "a"}, "--output a --output b -- true"),
    ],
)
def test_scan_puts_tarry_before_the_program(command, env, expected):
    assert plan(command, **env).endswith(expected + "\n")


@pytest.mark.parametrize(
    "command, advice",
    [
        ("hpcrun -e MEMLEAK true", "tarry stat"),
        ("env HPCRUN_EVENT_LIST=IO;MEMLEAK hpcrun true", "tarry stat"),
        ("hpcprof -R a=b measurements", "with -I"),
        ("env SCOREP_SAMPLING_EVENTS=timer@1000 scan true", "--rate"),
        ("env SCOREP_MEMORY_RECORDING=true scan true", "tarry stat"),
        ("psrun -d user,kernel true", ":uk"),
        ("hpcrun -ds true", "tarry_pause()"),
        ("hpcrun --frobnicate true", "tarry run --help"),
        ("hpcrun -o", "needs a value"),
        ("env HPCRUN_PROCESS_FRACTION=0.1 hpcrun true", "tarry report --rank"),
        ("scorep --memory gcc a.c", "tarry stat"),
        ("scalasca -v", "-analyze"),
        ("scan -a -e dir", "tarry analyze"),
        ("scan mpirun -n 2", "put -- before it"),
        ("psrun -d kernel true", ":k"),
        ("psprocess --extract a.xml", "--rank"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_equivalent(command, advice):
    assert advice in run(*command.split(), status=2).stderr
    assert os.listdir() == []


@pytest.mark.parametrize(
    "command, env, name",
    [
        ("true", {}, "scorep_true_sum"),
        ("true", {"OMP_NUM_THREADS": "4"}, "scorep_true_Ox4_sum"),
        ("-t mpirun -np 8 -- bin/bt-mz_C.8 -n 3", {}, "scorep_bt-mz_C_8_trace"),
        ("srun --nodes 3 -n6 true", {"OMP_NUM_THREADS": "2"}, "scorep_true_6x2_sum"),
        ("srun --ntasks-per-node=2 --ntasks=4 true", {}, "scorep_true_4_sum"),
        ("srun true", {"SLURM_NTASKS": "12"}, "scorep_true_12_sum"),
    ],
)
def test_scan_names_its_experiment_as_scalasca_does(command, env, name):
    shown = run("scan", "-n", *command.split(), env={"OMP_NUM_THREADS": "", **env}).stdout
    assert f" --output {name} -- " in shown


def test_scan_splits_quoted_options_of_the_launcher_and_finds_a_program_here():
    pathlib.Path("here").write_text('#!/bin/sh\necho "$WORD $#"\n')
    os.chmod("here", 0o755)
    assert run("scan", *mpirun(1), "-x WORD=kept", "here", "-a b").stdout == "kept 1\n"


def test_a_script_for_hpctoolkit_runs_to_its_end(build):
    program = pathlib.Path(build("installation/busy.c"))
    env = {"HPCRUN_EVENT_LIST": "WALLCLOCK@5000 gpu=nvidia", "PBS_JOBID": "77"}
    run("hpcrun", "-e", "IO page-faults", program, env=env)
    run("hpcstruct", "-j", "16", "--gpucfg", "yes", program)
    measurements = f"hpctoolkit-{program.name}-measurements-77/"
    run("hpcprof", "-S", "busy.hpcstruct", "-I", "./+", measurements)
    database = f"hpctoolkit-{program.name}-database-77"
    assert Result(database).share("cpu_time", under="keep_busy") > 0.8
    assert "page-faults" in run(TARRY, "report", database, "--view", "metrics").stdout
    run(*mpirun(2), "hpcprof-mpi", "--metric-db", "yes", "-o", "shared", measurements)
    assert Result("shared").share("cpu_time", under="keep_busy") > 0.8
    assert "page-faults" in run("hpcrun", "-L", program).stdout


def test_a_failed_psprocess_leaves_its_output_file_alone():
    pathlib.Path("old").write_text("precious")
    run("psprocess", "-o", "old", "absent.xml", status=1)
    assert pathlib.Path("old").read_text() == "precious" and os.listdir() == ["old"]


def test_every_option_that_a_rule_gives_is_one_of_its_verb():
    table = (ROOT / "src/switch/rules.def").read_text()
    for tool, verb, rules in re.findall(r'^TOOL\("(\S*?)", "(.*?)".*\n((?:.+\n)*)', table, re.M):
        assert f"tarry {verb}" in run(tool, "--help").stdout
        assert f"| `{tool}` |" in (ROOT / "docs/switching.md").read_text()
        words = " ".join(re.findall(r'^BECOMES.*, "(.*)"\)', rules, re.M)).split()
        verbs = [verb, *(word for word in words if re.fullmatch("run|score|export|info", word))]
        known = "".join(run(TARRY, name, "--help").stdout for name in verbs).split()
        assert [word for word in words if word.startswith("--") and word not in known] == []


def test_hpcrun_samples_and_keeps_the_exit_status(build):
    flags = "-t -e CPUTIME@2000 -e gpu=nvidia -o experiment".split()
    run(*mpirun(1), "hpcrun", *flags, build("installation/busy.c"))
    assert Result().share("cpu_time", under="keep_busy") > 0.8
    run("hpcrun", "sh", "-c", "exit 7", status=7)


@pytest.mark.unsanitized
def test_scalasca_s_workflow_counts_and_scores():
    run("scorep", "mpicc.openmpi", "-O2", PROGRAMS / "report/uneven.c", "-o", "app")
    run("scan", "-t", "-e", "trace", *mpirun(2), "./app")
    assert Result("trace").total("visits", leaf="balanced") == 40
    assert "balanced" in run("scorep-score", "-rs", "visits", "trace").stdout
    assert "balanced" in run("scorep-score", "-r", "trace/profile.cubex").stdout
    assert "absent.cubex" in run("scorep-score", "absent.cubex", status=1).stderr
    assert run("scorep", "--version").stdout == run(TARRY, "--version").stdout
    run("scorep-score", "-g", "visits=1,timepervisit=1000000,bufferpercent=0", "trace")
    assert "balanced" in pathlib.Path("initial_scorep.filter").read_text()


@pytest.mark.unsanitized
def test_perfsuite_s_workflow_counts_and_reports():
    run("psrun", "-o", "counts", "true")
    run("psprocess", "-x", "-o", "all.xml", "--glob", "counts.*.xml")
    with open("all.xml") as report:
        assert "page-faults" in run("psprocess", stdin=report).stdout
    assert "cache" in run("psinv").stdout.lower()


@pytest.mark.unsanitized
def test_scorep_without_the_compiler_leaves_functions_alone():
    run("scorep", "--nocompiler", "--thread=none", "gcc", PROGRAMS / "installation/busy.c")
    run("scan", "-e", "experiment", "./a.out")
    assert Result().total("visits") == 0


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "env, visits",
    [
        ({}, 1),
        ({"SCOREP_WRAPPER": "OFF"}, 0),
        ({"SCOREP_WRAPPER_INSTRUMENTER_FLAGS": " --user  --nocompiler"}, 0),
    ],
)
def test_compiler_wrappers_and_the_scalasca_command(env, visits):
    pathlib.Path("a.c").write_text("int main(void) { return STATUS; }\n")
    run("scorep-gcc", "a.c", env={"SCOREP_WRAPPER_COMPILER_FLAGS": "-g -DSTATUS=0", **env})
    run("scalasca", "-analyze", "-e", "experiment", "./a.out")
    assert Result().total("visits") == visits
    table = run("scalasca", "-examine", "-s", "experiment").stdout
    assert "max_buf" in table and pathlib.Path("experiment/scorep.score").read_text() == table
