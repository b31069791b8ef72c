"""What is recorded of MPI programs, under each MPI."""

import pathlib
import re
import sys

import pytest

from harness import require_several_executables
from harness import PROGRAMS, TARRY, Result, measure, run, tarry
from mpi_libraries import LIBRARIES, MPICH, OPEN_MPI

each_library = pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library.name)


@pytest.fixture
def build_for(build):
    return lambda library, source, *flags, **options: build(
        f"mpi/{source}", "-w", *library.flags, *flags, cc=library.cc, **options
    )


def visits(result, rank):
    calls = {cell.path[-1] for cell in result.cells if cell.metric == "visits"}
    return {call: result.total("visits", leaf=call, rank=rank) for call in calls}


def check_scenes(ranks):
    """Compares the result with what the program wrote down; see scenes.h."""
    result, wrong = Result(), []
    for rank in range(ranks):
        lines = pathlib.Path(f"expected.{rank}").read_text().splitlines()
        assert lines
        for scene, call, metric, low, high in map(str.split, lines):
            value = result.total(metric, scene, call, rank)
            if not float(low) <= value <= float(high):
                wrong.append(f"rank {rank}, {scene}: {metric} of {call} is {value}, not {low}")
    assert not wrong, "\n".join(wrong)
    assert result.warnings == ""  # nothing is unmatched


@each_library
@pytest.mark.parametrize(
    "program, ranks",
    [
        ("messages", 2),
        ("requests", 2),
        ("collectives", 3),
        ("communicators", 3),
        ("windows", 2),
        ("files", 2),
        ("threads", 1),
    ],
)
def test_scenes(build_for, library, program, ranks):
    measure(build_for(library, f"{program}.c"), launcher=library.mpirun(ranks))
    check_scenes(ranks)


@pytest.mark.parametrize(
    "library", [each for each in LIBRARIES if each is not OPEN_MPI], ids=lambda each: each.name
)
def test_sessions_need_no_init(build_for, library):
    measure(build_for(library, "sessions.c"), launcher=library.mpirun(2))
    check_scenes(2)


@pytest.mark.parametrize(
    "library", [each for each in LIBRARIES if each.fc], ids=lambda each: each.name
)
@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran_calls_count_once(build, library, binding):
    program = build("mpi/bindings.F90", f"-D{binding}", "-w", *library.flags, cc=library.fc)
    measure(program, launcher=library.mpirun(2))
    result = Result()
    once = ["Init", "Comm_dup", "Allreduce", "Barrier", "Comm_free", "Finalize"]
    # UCX joins a thread of its own in a destructor.
    result.cells = [cell for cell in result.cells if cell.path[0] != "exit"]
    assert visits(result, 1) == {
        **{f"MPI_{name}": 1 for name in once},
        **{f"MPI_{name}": 3 for name in ["Irecv", "Isend", "Waitall"]},
    }
    assert result.total("bytes_sent", leaf="MPI_Isend", rank=1) == 24
    assert result.total("bytes_rcvd", leaf="MPI_Waitall", rank=1) == 24
    assert result.total("bytes_cout", leaf="MPI_Allreduce", rank=1) == 4
    callers = {cell.path[-2] for cell in result.cells if cell.metric == "visits"}
    assert callers <= {"bindings", "MAIN__"}


def test_python_and_a_plug_in_each_reach_their_own_library(build):
    stub = build("mpi/stub.c", "-shared", "-fPIC", name="libstub.so")
    plugin = build("mpi/stub.c", "-shared", "-fPIC", "-DCALLER", stub, name="plugin.so")
    measure(sys.executable, PROGRAMS / "mpi/late.py", plugin, launcher=OPEN_MPI.mpirun(2))
    result = Result()
    assert result.total("bytes_rcvd", leaf="MPI_Sendrecv", rank=1) == 10
    assert result.total("comms_recv", rank=1) == 2
    assert result.total("visits", leaf="MPI_Finalize") == 2


def test_a_plug_in_s_calls_are_bound_once(build_for):
    plugin = build_for(MPICH, "endurance.c", "-shared", "-fPIC", name="it.so")
    script = f"from ctypes import *; CDLL('{plugin}').main(2, (c_char_p * 2)(b'', b'exchange'))"
    done = measure("env", "LD_DEBUG=files", sys.executable, "-c", script, launcher=MPICH.mpirun(1))
    assert 0 < done.stderr.count("opening file=") < 1000
    assert Result().total("visits", under="exchange") == 400_000


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_functions_from_the_library_s_own_handle_are_recorded(mode):
    script = f"""
from ctypes import *
mpi, world = CDLL("libmpich.so.12", {mode}), 0x44000000
assert not any([mpi.MPI_Init(None, None), mpi.MPI_Barrier(world), mpi.MPI_Finalize()])"""
    measure(sys.executable, "-c", script, launcher=MPICH.mpirun(2))
    assert visits(Result(), 1).items() >= {"MPI_Init": 1, "MPI_Barrier": 1}.items()


def test_an_unknown_library_is_passed_through_and_named(build):
    stub = build("mpi/stub.c", "-shared", "-fPIC", name="libstub.so")
    measure(build("mpi/stub.c", "-DCALLER", stub))
    result = Result()
    assert result.total("visits") == 0
    assert "libstub.so were sampled but not recorded" in result.warnings


def test_a_grid_places_its_ranks(build_for):
    measure(build_for(OPEN_MPI, "job.c"), "grid", launcher=OPEN_MPI.mpirun(4))
    rows = tarry("report", "experiment", "--view", "topology", "--format", "tsv").stdout
    places = {int(row.split("\t")[3]): row.split("\t")[2] for row in rows.splitlines()[1:]}
    assert {rank: re.findall(r"\d", place) for rank, place in places.items()} == {
        3: ["0", "0"],
        2: ["0", "1"],
        1: ["1", "0"],
        0: ["1", "1"],
    }


def test_memory_does_not_grow_with_the_run(build_for):
    program = build_for(OPEN_MPI, "endurance.c")
    plain = run(*OPEN_MPI.mpirun(1), program, "churn")
    measured = measure(program, "churn", launcher=OPEN_MPI.mpirun(1))
    assert int(measured.stdout) < int(plain.stdout) + 10_000


@pytest.mark.parametrize("mode, calls, limit", [("exchange", 400_000, 6), ("poll", 2_000_000, 0.1)])
def test_a_call_takes_few_bytes(build_for, mode, calls, limit):
    measure(build_for(OPEN_MPI, "endurance.c"), mode, launcher=OPEN_MPI.mpirun(1))
    assert Result().total("visits", under=mode) == calls
    assert sum(file.stat().st_size for file in pathlib.Path().glob("*/*.data")) < calls * limit


def test_a_program_without_mpi_finds_none(build):
    assert measure(build("mpi/probing.c")).stdout == "0 0\n"


@pytest.mark.parametrize("library, found", [(OPEN_MPI, "0 0\n"), (MPICH, "1 1\n")])
@pytest.mark.parametrize("form", ["program", "plug-in"])
def test_a_function_exists_only_if_the_library_has_it(build_for, library, found, form):
    if form == "program":
        command = [build_for(library, "probing.c", "-DUSES_MPI")]
    else:
        plugin = build_for(library, "probing.c", "-DUSES_MPI", "-shared", "-fPIC", name="it.so")
        command = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{plugin}').main()"]
    assert measure(*command, launcher=library.mpirun(1)).stdout == found


@pytest.mark.parametrize("place", ["library", "program"])
def test_another_tool_still_sees_each_call_once(build_for, place):
    tool = PROGRAMS / "mpi/other_tool.c"
    if place == "library":
        tool = build_for(OPEN_MPI, "other_tool.c", "-shared", "-fPIC", name="libtool.so")
    done = measure(build_for(OPEN_MPI, "job.c", tool), "plain", launcher=OPEN_MPI.mpirun(1))
    assert done.stdout == "the other tool saw it\n"
    assert Result().total("visits", leaf="MPI_Allreduce") == 1


@each_library
def test_several_executables_share_a_world(build_for, library):
    require_several_executables(library.mpirun(1))
    ocean, air = (build_for(library, "job.c", name=name) for name in ["ocean", "air"])
    word = [TARRY, "run", "--quiet", "-o", "experiment"]
    run(*library.mpirun(1), *word, ocean, "plain", ":", "-n", 1, *word, air, "plain")
    assert [Result().total("bytes_cin", rank=rank) for rank in (0, 1)] == [8, 8]


@each_library
@pytest.mark.parametrize("ending", ["plain", "unfinalized"])
def test_no_launcher(build_for, library, ending):
    alone = {"OMPI_MCA_btl": "self", "OMPI_MCA_oob_tcp_if_include": "lo", "UCX_TLS": "self,sm"}
    measure(build_for(library, "job.c"), ending, env=alone)
    result = Result()
    assert {cell.rank for cell in result.cells} == {0}
    assert result.total("bytes_cin", leaf="MPI_Allreduce") == 4


@each_library
def test_abort_keeps_its_status_and_what_came_before(build_for, library):
    measure(*library.mpirun(2), build_for(library, "job.c"), "abort", status=7)
    result = Result()
    assert visits(result, 0).items() >= {"MPI_Allreduce": 1, "MPI_Abort": 1}.items()
    assert "MPI_Abort" in result.warnings


def test_a_spawned_world_gets_the_next_ranks(build_for):
    over_loopback = ["--mca", "btl_tcp_if_include", "lo"]
    launcher = [word.replace("vader", "tcp") for word in OPEN_MPI.mpirun(1)] + over_loopback
    measure(*launcher, build_for(OPEN_MPI, "job.c"), "spawn")
    result = Result()
    assert result.total("visits", leaf="MPI_Comm_spawn", rank=0) == 1
    assert result.total("bytes_rcvd", rank=0) == result.total("bytes_sent", rank=1) == 4


def test_jobs_of_one_rank_point_to_the_launcher(build_for):
    program = build_for(MPICH, "threads.c")
    measure("sh", "-c", f"{program} && {program}")
    assert "the launcher of another MPI" in Result().warnings
