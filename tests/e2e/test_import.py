"""Real experiments whose binaries, sources or data are not as they were."""

import os
import pathlib
import random
import shutil
import time

import pytest

from harness import PROGRAMS, Result, measure, run, tarry

BURN_SECONDS = 0.06
STAGES = 5


@pytest.fixture
def program():
    """Builds in the scratch directory from a copy of the source, so tests may change both."""
    shutil.copy(PROGRAMS / "import" / "stages.c", ".")
    run("gcc", "-O2", "-shared", "-fPIC", PROGRAMS / "import" / "library.c", "-o", "libwork.so")
    flags = ["-L.", "-lwork", f"-Wl,-rpath,{os.getcwd()}", "-pthread"]
    run("gcc", "-O2", "-g", os.path.abspath("stages.c"), "-o", "stages", *flags)
    return "./stages"


def roots_above(result, frame):
    cells = (cell for cell in result.cells if cell.metric == "cpu_time" and frame in cell.path)
    return {cell.path[0] for cell in cells}


def test_paths_start_at_the_programs_own_code(program):
    measure(program)
    result = Result()
    assert roots_above(result, "burn") == {"early", "main", "worker", "exit"}
    assert result.total("cpu_time") >= 0.99 * STAGES * BURN_SECONDS
    assert result.warnings == ""


def test_start_up_frames_are_dropped_from_a_stripped_program(program):
    run("strip", program)
    measure(program)
    paths = [cell.path for cell in Result().cells if "library_work" in cell.path]
    assert paths and all(path.index("library_work") == 1 for path in paths)


def test_the_experiments_copies_outlive_the_binaries(program):
    measure(program)
    os.remove(program)
    os.remove("libwork.so")
    result = Result()
    assert result.total("cpu_time", ["main", "library_work", "burn"]) > 0
    assert result.warnings == ""


def test_a_rebuilt_library_gives_placeholders_until_a_search_path_finds_the_old_one(program):
    measure(program)
    shutil.rmtree("experiment/binaries")
    os.mkdir("old")
    os.rename("libwork.so", "old/libwork.so")

    missing = Result()
    assert missing.total("cpu_time", ["main", "<libwork.so>", "burn"]) > 0
    assert missing.warnings.count("are missing") == 1

    pathlib.Path("experiment/result").unlink(missing_ok=True)
    source = PROGRAMS / "import" / "library.c"
    run("gcc", "-O2", "-shared", "-fPIC", "-Dlibrary_work=wrong", source, "-o", "libwork.so")
    rebuilt = Result()
    assert rebuilt.total("cpu_time", ["main", "<libwork.so>", "burn"]) > 0
    assert rebuilt.warnings.count("was rebuilt after the run") == 1

    found = Result("experiment", "--search-path", "old")
    assert found.total("cpu_time", ["main", "library_work", "burn"]) > 0
    assert "libwork" not in found.warnings


def test_source_and_instructions_stay_with_the_result(program):
    measure(program)
    tarry("analyze", "experiment", "-o", "result")
    shutil.rmtree("experiment")
    os.remove(program)
    os.remove("stages.c")
    assert "sink = sink * 0.5" in tarry("report", "result", "--view", "source").stdout
    assert "mul" in tarry("report", "result", "--view", "disassembly").stdout


def test_a_source_that_changed_since_the_run_is_not_shown(program):
    measure(program)
    os.mkdir("old")
    shutil.copy("stages.c", "old")
    pathlib.Path("stages.c").write_text("edited\n" * 100)
    os.utime("stages.c", (time.time() + 1,) * 2)

    done = tarry("report", "experiment", "--view", "source")
    assert "edited" not in done.stdout
    assert "have changed since the run" in done.stdout + done.stderr
    done = tarry("report", "experiment", "--view", "source", "--search-path", "old")
    assert "sink = sink * 0.5" in done.stdout


def test_only_source_files_get_into_a_result(program):
    measure(program)
    pathlib.Path("private").write_text("secret\n" * 100)
    os.utime("private", (0, 0))
    os.remove("stages.c")
    os.symlink("private", "stages.c")
    assert "secret" not in tarry("report", "experiment", "--view", "source").stdout


def test_damage_anywhere_gives_a_warning_or_an_error_and_never_more_time(program):
    measure(program, output="whole")
    (data,) = pathlib.Path("whole").glob("*.data")
    intact = data.read_bytes()
    generator = random.Random(1)
    for attempt in range(12):
        copy = pathlib.Path(shutil.copytree("whole", f"damaged{attempt}"))
        at = generator.randrange(len(intact) - 8)
        flipped = bytes(byte ^ 0x55 for byte in intact[at : at + 8])
        rest = flipped + intact[at + 8 :] if attempt % 3 else b""
        (copy / data.name).write_bytes(intact[:at] + rest)

        done = tarry("report", copy, "--format", "folded", status=None)
        assert done.returncode in (0, 1) and done.stderr.startswith("tarry: ")
        total_us = sum(int(line.split()[-1]) for line in done.stdout.splitlines())
        assert total_us <= Result("whole").total("cpu_time") * 1e6 + 100
