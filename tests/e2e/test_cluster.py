"""Jobs over several machines whose clocks disagree, started by each launcher."""

import pathlib

import pytest

from cluster import HOSTS, Cluster
from debugging import FAULTY, await_condition, flowing, has_row, job
from harness import TARRY, Result, run

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, build):
    wrong_clock = build("cluster/wrong_clock.c", "-shared", "-fPIC")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), wrong_clock)
    yield cluster
    cluster.close()


@pytest.fixture(scope="module")
def slurm(cluster):
    cluster.start_slurm()
    return cluster


def open_mpi(cluster, per_host):
    settings = {"plm_rsh_agent": cluster.agent, "btl": "self,tcp", "pml": "ob1"}
    settings |= {"mpi_yield_when_idle": 1, "plm_rsh_no_tree_spawn": 1, "rtc": "^hwloc"}
    return [
        *"mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none".split(),
        *(word for name, value in settings.items() for word in ("--mca", name, value)),
        *("--host", ",".join(f"{host}:{per_host}" for host in HOSTS)),
    ]


def mpich(cluster, per_host):
    hosts = ["-hosts", ",".join(HOSTS), "-ppn", per_host, "-n", per_host * len(HOSTS)]
    launcher = ["-launcher", "ssh", "-launcher-exec", cluster.agent]
    return [
        "mpirun.mpich",
        "-disable-auto-cleanup",
        *launcher,
        *hosts,
        "-genv",
        "UCX_TLS",
        "self,tcp",
    ]


def assert_waits_are_true(output, experiment, ranks):
    true_waits = {int(rank): float(wait) for rank, wait in map(str.split, output.splitlines())}
    result = Result(experiment, "--check")
    assert len(true_waits) == ranks
    for rank, seconds in true_waits.items():
        measured = result.total("mpi_barrier_wait", rank=rank)
        assert measured == pytest.approx(seconds, rel=0.1, abs=0.05)
    assert "incomplete" not in result.warnings
    return result


@pytest.mark.parametrize("launcher, cc", [(open_mpi, "mpicc.openmpi"), (mpich, "mpicc.mpich")])
def test_waits_are_true_although_the_clocks_are_seconds_apart(cluster, build, launcher, cc):
    program = build("cluster/late.c", "-fno-optimize-sibling-calls", cc=cc)
    done = run(*cluster.prefix(), *launcher(cluster, 1), TARRY, "run", program)
    (experiment,) = pathlib.Path().glob("tarry-*")
    result = assert_waits_are_true(done.stdout, experiment, len(HOSTS))
    assert result.share("delay_barrier", under="straggle") > 0.5
    assert done.stderr.count("saved as") == 1
    ranks = run(TARRY, "report", "--view", "ranks", "--format", "tsv").stdout
    assert all(host in ranks for host in HOSTS)


@pytest.mark.parametrize("launcher", [open_mpi, mpich])
def test_machines_share_an_analysis(cluster, build, launcher):
    program = build("cluster/late.c", "-fno-optimize-sibling-calls", cc="mpicc.openmpi")
    run(*cluster.prefix(), *open_mpi(cluster, 1), TARRY, "run", "-q", "-o", "job", program)
    run(TARRY, "analyze", "job", "-o", "alone")
    done = run(*cluster.prefix(), *launcher(cluster, 2), TARRY, "analyze", "job", "-o", "shared")
    assert done.stderr.count("clocks disagree") == 1
    assert pathlib.Path("shared/result").read_bytes() == pathlib.Path("alone/result").read_bytes()


def test_a_larger_job_writes_a_file_for_each_machine(cluster, build):
    program = build("mpi/job.c", cc="mpicc.openmpi")
    run(*cluster.prefix(), *open_mpi(cluster, 4), TARRY, "run", "-q", "-o", "job", program, "plain")
    files = sorted(file.name.split("-")[0] for file in pathlib.Path("job").glob("*.data"))
    assert files == sorted(HOSTS)
    assert Result("job", "--check").total("visits", leaf="MPI_Finalize") == 4 * len(HOSTS)


def test_stacks_come_from_all_machines(cluster, build):
    command = [TARRY, "run", "-q", "-o", "job", build(FAULTY, cc="mpicc.openmpi"), "spin"]
    with job(*cluster.prefix(), *open_mpi(cluster, 1), "timeout", 60, *command):

        def has_settled():
            text = run(TARRY, "stacks", "job", status=None).stdout
            return has_row(text, "1", "relax") and has_row(text, "0,2", "MPI_Allreduce")

        await_condition(has_settled)


def test_a_deadlock_over_several_machines_is_ended(cluster, build):
    command = ["--hang-after", 1, "--end-on", "deadlock", build(FAULTY, cc="mpicc.mpich"), "tag"]
    done = run(*cluster.prefix(), *mpich(cluster, 1), TARRY, "run", *command, status=None)
    assert flowing(done.stderr).count("The tags do not match: rank 1 sends to rank 2") == 1


def test_the_debugger_reaches_all_machines(cluster, build):
    commands = ["-c", "break relax", "-c", "continue", "-c", "print rank"]
    command = [*open_mpi(cluster, 1), build(FAULTY, cc="mpicc.openmpi")]
    done = run(*cluster.prefix(), TARRY, "debug", *commands, *command)
    assert "[0-2] Breakpoint 1 in relax" in done.stdout and "[0] 0\n[1] 1\n[2] 2\n" in done.stdout


def test_each_step_of_a_slurm_job_is_an_experiment(slurm, build):
    program = build("cluster/late.c", "-fno-optimize-sibling-calls", cc="mpicc.openmpi")
    srun = f"srun --mpi=pmix -n {len(HOSTS)} {TARRY} run"
    script = f"{srun} -o first {program} && {srun} -q true && {srun} -q true"
    mpi = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_pml": "ob1", "OMPI_MCA_mpi_yield_when_idle": "1"}
    done = run(*slurm.prefix(), "salloc", "-N", len(HOSTS), "sh", "-c", script, env=mpi)
    assert_waits_are_true(done.stdout, "first", len(HOSTS))
    assert "job Slurm 1\n" in pathlib.Path("first/manifest").read_text()
    steps = list(pathlib.Path().glob("tarry-*"))
    assert [len(list(step.glob("*.data"))) for step in steps] == [len(HOSTS)] * 2
