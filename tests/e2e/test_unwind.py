"""The unwinder against a shadow stack at every instruction, and samples on other processors."""

import collections
import functools
import re
import shutil

import pytest

from harness import ROOT, Result, run

pytestmark = pytest.mark.unsanitized

Machine = collections.namedtuple("Machine", "cc emulator")
MACHINES = {
    "x86_64": Machine("gcc", []),
    "aarch64": Machine("aarch64-linux-gnu-gcc", ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]),
    "ppc64le": Machine(
        "powerpc64le-linux-gnu-gcc", ["qemu-ppc64le", "-L", "/usr/powerpc64le-linux-gnu"]
    ),
}
FOREIGN = ["aarch64", "ppc64le"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
ALONE = ["-DWITHOUT_LIBRARIES"]


def qemu_version():
    version = re.search(r"(\d+)\.(\d+)", run("qemu-ppc64le", "--version").stdout)
    return int(version[1]), int(version[2])


@pytest.fixture(scope="session")
def measuring_half(tmp_path_factory):
    """measuring_half(machine) is a build tree of the runtime and `tarry run` for that machine."""

    @functools.cache
    def build_for(machine):
        tree = tmp_path_factory.mktemp(machine)
        settings = [f"CMAKE_C_COMPILER={MACHINES[machine].cc}", "CMAKE_SYSTEM_NAME=Linux"]
        settings += [f"CMAKE_SYSTEM_PROCESSOR={machine}", "TARRY_MEASURE_ONLY=ON"]
        settings += ["TARRY_WERROR=ON"]
        run("cmake", "-S", ROOT, "-B", tree, "-G", "Ninja", *(f"-D{each}" for each in settings))
        run("ninja", "-C", tree, *(["tarry_unwind"] if machine == "x86_64" else []), timeout=600)
        return tree

    return build_for


@pytest.fixture(scope="session")
def step(build, measuring_half):
    """Steps through a subject, checks every stack, and returns the share that needed a guess."""

    @functools.cache
    def driver(machine):
        cc = MACHINES[machine].cc
        parts = [f"unwind/{name}.c" for name in ("single_step", "stepper", "process")]
        objects = [build(part, "-c", "-fPIE", f"-I{ROOT}/src", cc=cc) for part in parts]
        return [*objects, measuring_half(machine) / "src/unwind/libtarry_unwind.a", "-lm", "-ldl"]

    def step_through(subject, *flags, machine="x86_64", cc=None, place="main"):
        cc = cc or MACHINES[machine].cc
        program = build(f"unwind/{subject}.c", *flags, *driver(machine), cc=cc)
        done = run(*MACHINES[machine].emulator, program, place)
        steps, guessed, cut, wrong = map(int, done.stdout.split())
        assert steps > 400
        assert (cut, wrong) == (0, 0), done.stderr
        return guessed / steps

    return step_through


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os"])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_compiled_code_needs_no_guess(step, cc, level):
    assert step("compiled", level, cc=cc) == 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine", FOREIGN)
def test_only_linker_stubs_need_a_guess(step, machine, level):
    assert step("compiled", level, machine=machine) < 0.02


@pytest.mark.parametrize("place", ["thread", "signal", "altstack", "fiber"])
@pytest.mark.parametrize("machine", MACHINES)
def test_every_kind_of_stack_is_whole(step, machine, place):
    if machine == "ppc64le" and place in ("signal", "altstack") and qemu_version() >= (8, 2):
        pytest.skip("this qemu's signal frame is neither the kernel's nor its own earlier one")
    assert step("compiled", *ALONE, machine=machine, place=place) == 0


@pytest.mark.parametrize("pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_plts_of_other_linkers(step, linker, pointers):
    assert step("compiled", f"-fuse-ld={linker}", pointers) < 0.01


@pytest.mark.parametrize("placement", ["-pie", "-no-pie"])
@pytest.mark.parametrize("machine", MACHINES)
def test_debug_frame_alone(step, machine, placement):
    assert step("compiled", *NO_TABLES, *ALONE, placement, machine=machine) == 0


def test_eh_frame_without_a_header(build, step):
    # libgcc needs the header for the outer frames, so only a library goes without.
    flags = ["-shared", "-fPIC", "-Wl,--no-eh-frame-hdr", "-Dsubject=library_subject", *ALONE]
    library = build("unwind/compiled.c", *flags, name="libcompiled.so")
    assert "GNU_EH_FRAME" not in run("readelf", "-l", library).stdout
    assert step("library_user", library) == 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine", MACHINES)
def test_guesses_are_right_for_compiled_code_without_cfi(step, machine, level):
    assert step("compiled", level, "-g0", *NO_TABLES, *ALONE, machine=machine) == 1


@pytest.mark.parametrize("place", ["main", "fiber"])
def test_assembly_and_generated_code(step, place):
    assert 0.1 < step("handwritten", place=place) < 0.9


def test_loading_and_unloading_a_library(step):
    assert step("loader") < 0.01


@pytest.mark.parametrize("machine", ["x86_64", "ppc64le"])
def test_inside_the_c_library(step, machine):
    assert step("libc_user", machine=machine) < 0.01


def test_signed_return_addresses(step):
    assert step("compiled", "-mbranch-protection=standard", *ALONE, machine="aarch64") == 0


def test_frames_sized_by_the_vector_length(step):
    sve = "-march=armv8.2-a+sve"
    assert step("aarch64/scalable", sve, machine="aarch64") == 0
    assert step("aarch64/scalable", sve, "-g0", *NO_TABLES, machine="aarch64") == 1


@pytest.mark.parametrize("machine", MACHINES)
def test_the_unwinder_calls_nothing_else(measuring_half, machine):
    archive = measuring_half(machine) / "src/unwind/libtarry_unwind.a"
    run(MACHINES[machine].cc, "-r", "-nostdlib", "-o", "all.o", "-Wl,--whole-archive", archive)
    needed = run("nm", "--undefined-only", "--just-symbols", "all.o").stdout.split()
    assert set(needed) <= {".TOC.", "_GLOBAL_OFFSET_TABLE_"}


@pytest.mark.parametrize("machine", FOREIGN)
def test_samples_from_another_processor_are_reported_here(build, measuring_half, machine):
    cc, emulator = MACHINES[machine]
    if "INTERP" not in run("readelf", "--segments", shutil.which(emulator[0])).stdout:
        pytest.skip("a static qemu gets no preloaded library to pass on")
    program = build("unwind/sampled.c", cc=cc)
    tarry = measuring_half(machine) / "bin" / "tarry"
    # The kernel cannot start a foreign program by itself, so tarry starts a second emulator.
    measure = [*emulator, tarry, "run", "--quiet", "-o", "experiment", "--"]
    assert run(*measure, *emulator, program).stdout == "done\n"

    result = Result()
    for path in (["main", "plain"], ["main", "handler"], ["worker"]):
        assert result.total("cpu_time", [*path, "spin"]) == pytest.approx(0.3, abs=0.06)
    # On POWER a rare sample inside libc finds no return address.
    broken = [cell for cell in result.cells if cell.path[0].startswith("<unwind failed")]
    assert all(machine == "ppc64le" and cell.path[1:] == ["<libc.so.6>"] for cell in broken)
    assert sum(cell.value for cell in broken if cell.metric == "cpu_time") < 0.03
