"""`tarry run --hang-after` calls a deadlock a deadlock, and nothing else."""

import contextlib
import pathlib
import subprocess

import pytest

from debugging import HANGS, MPIS, THREADS, await_condition, family, flowing, has_row, job
from debugging import place, state
from harness import TARRY, measure, mpirun, tarry

WATCH = ["--hang-after", "0.3", "--end-on", "deadlock"]
WHOLE_STACKS = "-fno-optimize-sibling-calls"
KEPT = pathlib.Path("experiment/hang.txt")
RECEIVE = f"MPI_Recv, called from receive at {place(HANGS, 'mark: receive')}"

DEADLOCKS = {
    "ring": [
        "In a cycle, rank 0 waits for rank 2, which waits for rank 1, which waits for rank 0.",
        f"Rank 1 waits in {RECEIVE}, for a message from rank 0 with tag 5 on MPI_COMM_WORLD.",
    ],
    "large_sends": ["rank 0 waits for rank 1, which", "to send to rank 0 with tag 6"],
    "tags": [
        "Rank 1 waits for rank 0, which has called MPI_Finalize.",
        "The tags do not match: rank 0 sends to rank 1 with tag 1 on MPI_COMM_WORLD, but rank 1"
        " receives with tag 2",
    ],
    "communicators": [
        "The communicators do not match",
        "Rank 0 waits in MPI_Ssend",
        'communicator "the ?[1mcopy"',
    ],
    "collectives": ["number 2 on MPI_COMM_WORLD is MPI_Allreduce on rank 0, but MPI_Barrier on"],
    "roots": ["is MPI_Bcast with root 1 on rank 0, but MPI_Bcast with root 2 on rank 1"],
    "wildcards": [
        "In a cycle, rank 0 waits for rank 1, which waits for rank 0.",
        "for a message from any rank with any tag",
        "Ranks 1-2 wait in MPI_Recv",
    ],
    "subgroup": ["Deadlock: ranks 1-2 can", "from rank 2 with tag 4 on communicator", "ranks 1-2)"],
    "persistent": ["MPI_Waitany", "from rank 2 with tag 8", "from rank 1 with tag 9", ", or for"],
}
SLOW = {
    "slow_rank": "Rank 1 is still computing, in compute at hangs.c:",
    "slow_neighbour": "Rank 2 is still computing",
    "slow_transfer": "Rank 2 is still computing",
    "slow_wildcard": "Rank 2 is still computing",
    "slow_thread": "of rank 0 is still computing",
    "slow_polls": "No progress for",
}


def on_both(scenes):
    """The analysis is the same for both, so most scenes take turns."""
    return [(scene, MPIS[i % 2]) for i, scene in enumerate(scenes)] + [
        (next(iter(scenes)), MPIS[1])
    ]


@pytest.mark.parametrize("scene, mpi", on_both(DEADLOCKS))
def test_a_deadlock_is_explained_and_ended(build, scene, mpi):
    program = build(HANGS, WHOLE_STACKS, cc=f"mpicc.{mpi}")
    command = [*mpirun(3, mpi), TARRY, "run", "--quiet", "-o", "experiment", *WATCH, program, scene]
    with open("errors", "w") as errors, job(*command, stderr=errors) as launcher:
        await_condition(KEPT.exists)
        await_condition(lambda: all(state(pid) == "Z" for pid in family(launcher.pid)[1:]))
        # Open MPI's launcher at times outlives the ranks, if one was ended in MPI_Finalize.
        with contextlib.suppress(subprocess.TimeoutExpired):
            assert launcher.wait(10)
    said = pathlib.Path("errors").read_text()
    assert said.count("tarry: Deadlock") == 1
    for words in DEADLOCKS[scene]:
        assert words in flowing(said) and words in flowing(KEPT.read_text())
    assert has_row(KEPT.read_text(), scene)
    assert tarry("report").stdout.startswith("Deadlock: ranks")


def test_a_job_below_one_collector_is_watched_too(build):
    program = build(HANGS, WHOLE_STACKS, cc="mpicc.mpich")
    done = measure(*mpirun(3, "mpich"), program, "subgroup", flags=WATCH, status=None)
    assert DEADLOCKS["subgroup"][0] in flowing(done.stderr)


@pytest.mark.parametrize("outside", [False, True], ids=["each rank", "around the launcher"])
def test_a_rank_that_has_exited(build, outside):
    tolerant = [
        f"{name}_allowed_exit_without_sync=1" for name in ("OMPI_MCA_orte", "PRTE_MCA_prte")
    ]
    launcher = ["env", *tolerant, *mpirun(3)]
    command = [build(HANGS, WHOLE_STACKS, cc="mpicc.openmpi"), "leaves"]
    if outside:
        done = measure(*launcher, *command, flags=WATCH, status=None)
    else:
        done = measure(*command, launcher=launcher, flags=WATCH, status=None)
    assert "Rank 0 waits for rank 2, which has exited." in flowing(done.stderr)


@pytest.mark.parametrize("scene, mpi", on_both(SLOW))
def test_what_is_only_slow_is_no_deadlock(build, scene, mpi):
    command = [
        TARRY,
        "run",
        "-q",
        "-o",
        "experiment",
        *WATCH,
        build(HANGS, WHOLE_STACKS, cc=f"mpicc.{mpi}"),
        scene,
    ]
    with job(*mpirun(3, mpi), *command) as launcher:
        await_condition(lambda: KEPT.exists() and has_row(KEPT.read_text(), scene))
        await_condition(lambda: SLOW[scene] in flowing(tarry("stacks").stdout + KEPT.read_text()))
        pathlib.Path("go-on").touch()
        assert launcher.wait(60) == 0
    assert "eadlock" not in KEPT.read_text()


def test_any_hang_can_end_the_job(build):
    flags = ["--hang-after", "0.3", "--end-on", "hang"]
    done = measure("sleep", "100", flags=flags, status=-15)
    assert "no thread has run" in done.stderr and "eadlock" not in done.stderr
    assert "tarry then ended the job" in flowing(tarry("report").stdout)


def test_a_job_that_gets_on_is_left_alone(build):
    program = build(HANGS, WHOLE_STACKS, cc="mpicc.openmpi")
    done = measure(program, "healthy", launcher=mpirun(3), flags=["--hang-after", "20"])
    assert done.stderr == "" and not KEPT.exists()


@pytest.mark.parametrize(
    "scene, words",
    [
        (
            "cycle",
            "Deadlock: threads 1-3 can never go on. In a cycle, thread 1 waits for thread 2,",
        ),
        ("joined", "for thread 3 to end."),
        ("again", "for the mutex locks, which it holds itself."),
        ("openmp", place(THREADS, "mark: openmp")),
    ],
)
def test_threads_that_block_each_other(build, scene, words):
    command = [TARRY, "run", "-q", "-o", "experiment", *WATCH, build(THREADS, "-fopenmp"), scene]
    with job(*command) as process:
        assert process.wait(60) == -15
    assert KEPT.read_text().startswith("Deadlock") and words in flowing(KEPT.read_text())


def test_a_mutex_that_is_held_for_long_is_no_deadlock(build):
    command = [TARRY, "run", "-q", "-o", "experiment", *WATCH, build(THREADS, "-fopenmp"), "held"]
    with job(*command) as process:
        await_condition(KEPT.exists)
        process.communicate("")
    assert process.returncode == 0 and "eadlock" not in KEPT.read_text()
    assert "for the mutex locks, which thread 0 holds" in flowing(KEPT.read_text())


@pytest.mark.parametrize(
    "flags",
    ["--hang-after=0", "--hang-after=soon", "--hang-after=nan", "--end-on=hang", "--end-on=x"],
)
def test_bad_options_are_refused(flags):
    assert flags.partition("=")[0] in tarry("run", flags, "true", status=125).stderr
