"""Java, on the JDK in TARRY_TEST_JDK or else that of `javac`."""

import os
import pathlib
import re
import shutil
import types

import pytest
from pytest import approx

from harness import PROGRAMS, TARRY, Result, measure, mpirun, run, tarry

JDK = pathlib.Path(
    os.environ.get("TARRY_TEST_JDK")
    or pathlib.Path(shutil.which("javac") or "/bin/javac").resolve().parents[1]
)
JAVA, JAVAC = JDK / "bin" / "java", JDK / "bin" / "javac"
SOURCES = sorted((PROGRAMS / "java" / "planted").glob("*.java"))
INCLUDES = [f"-I{JDK}/include", f"-I{JDK}/include/linux"]
KEEP_INTERPRETED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*.interpreted"]

MAIN = "planted.Shares.main(String[])"
RUN_PART = "planted.Shares.runPart(int)"
PARTS = {
    "inlining": "planted.Shares.inlining(int, long)",
    "interpreted": "planted.Shares.interpreted(int, long)",
    "recursive": "planted.Shares.recursive(int, double[])",
    "throughC": "planted.Shares.throughC(int)",
}


@pytest.fixture(scope="module")
def planted(build, tmp_path_factory):
    runtime = (TARRY.parents[1] / "lib/tarry/libtarry.so").read_bytes()
    if b"gHotSpotVMStructs" not in runtime or not JAVAC.exists():
        pytest.skip("built without Java")
    classes = tmp_path_factory.mktemp("classes")
    run(JAVAC, "-d", classes, *SOURCES)
    library = build("java/through_c.c", "-shared", "-fPIC", *INCLUDES)
    return types.SimpleNamespace(
        classes=classes,
        library=library,
        shares=[JAVA, "-cp", classes, *KEEP_INTERPRETED, "planted.Shares", library],
    )


@pytest.fixture(scope="module")
def shares(planted, tmp_path_factory):
    output = tmp_path_factory.mktemp("shares") / "experiment"
    done = measure(*planted.shares, 2, output=output, flags=["--rate", "2000"])
    clock = {name: float(seconds) for name, seconds in map(str.split, done.stdout.splitlines())}
    return types.SimpleNamespace(output=output, clock=clock, done=done, result=Result(output))


def line_of(mark):
    lines = (PROGRAMS / "java/planted/Shares.java").read_text().splitlines()
    return next(f"Shares.java:{n}" for n, text in enumerate(lines, 1) if f"line: {mark}" in text)


def part_seconds(result, part):
    return sum(
        cell.value
        for cell in result.cells
        if cell.metric == "cpu_time" and cell.path[:3] == [MAIN, RUN_PART, PARTS[part]]
    )


def broken_share(result):
    cells = [cell for cell in result.cells if cell.metric == "cpu_time"]
    broken = [c for c in cells if c.path[0].startswith("<unwind") or "<unknown code>" in c.path]
    return sum(cell.value for cell in broken) / sum(cell.value for cell in cells)


def test_shares_agree_with_the_programs_own_clock(shares):
    total = sum(shares.clock.values())
    for part, seconds in shares.clock.items():
        assert part_seconds(shares.result, part) / total == approx(seconds / total, abs=0.03)


def test_a_counter_has_the_same_paths(planted):
    done = measure(*planted.shares, 0.8, flags=["-e", "task-clock@500000"], status=None)
    if done.returncode == 125:
        pytest.skip(done.stderr)
    clock = {name: float(seconds) for name, seconds in map(str.split, done.stdout.splitlines())}
    result = Result()
    metric = next(cell.metric for cell in result.cells if cell.metric.startswith("task-clock"))
    share = result.total(metric, PARTS["recursive"]) / result.total(metric, RUN_PART)
    assert share == approx(clock["recursive"] / sum(clock.values()), abs=0.03)


def test_inlined_code_without_a_safepoint_has_its_own_frame_and_line(shares):
    result = Result(shares.output, "--detail", "lines")
    path = [PARTS["inlining"], "planted.Shares.scramble(long)"]
    inlined = result.total("cpu_time", path, leaf=line_of("scramble"))
    assert inlined > 0.8 * result.total("cpu_time", PARTS["inlining"])


def test_interpreted_code_has_lines(shares):
    result = Result(shares.output, "--detail", "lines")
    on_line = result.total("cpu_time", PARTS["interpreted"], leaf=line_of("interpreted"))
    assert on_line > 0.9 * result.total("cpu_time", PARTS["interpreted"])


def test_c_and_java_alternate_in_one_stack(shares):
    paths = {tuple(cell.path) for cell in shares.result.cells if cell.metric == "cpu_time"}
    in_c = (MAIN, RUN_PART, PARTS["throughC"], "Java_planted_Shares_throughC")
    back = ("planted.Shares.calledBack(int)", PARTS["inlining"], "planted.Shares.scramble(long)")
    assert {(*in_c, "spin_in_c"), (*in_c, *back)} <= paths


def test_sleep_has_its_java_path(shares):
    assert shares.result.total("blocked_time", "planted.Shares.nap()") == approx(0.3, abs=0.15)


def test_threads_have_their_names(shares):
    ranks = tarry("report", shares.output, "--view", "ranks", "--format", "tsv").stdout
    assert "\ta thread with a long name" in ranks and "\tmain" in ranks
    assert re.search(r"\tC2 Compiler", ranks) and re.search(r"\tVM Thread", ranks)


def test_the_summary_is_of_the_program_not_of_its_launcher(shares):
    summary = tarry("report", shares.output).stdout
    assert "planted.Shares.scramble" in summary and "pthread_join" not in summary


def test_output_and_arguments_stay_the_programs_own(planted):
    command = [JAVA, "-XX:+PrintCommandLineFlags", "-version"]
    env = {"JAVA_TOOL_OPTIONS": "-Dusers=own"}
    plain, measured = run(*command, env=env), measure(*command, env=env)
    assert (measured.stdout, measured.stderr) == (plain.stdout, plain.stderr)


def test_javac_from_a_script(planted):
    done = measure(
        "sh", "-c", '"$@"; echo $?', "sh", JAVAC, "-d", ".", *SOURCES, flags=["--rate", "2000"]
    )
    result = Result()
    assert (done.stdout, done.stderr) == ("0\n", "")
    assert result.share("cpu_time", "com.sun.tools.javac.Main.main(String[])") > 0.2
    assert broken_share(result) < 0.01


def test_ranks_share_their_methods(planted):
    measure(*mpirun(2), *planted.shares, 0.3)
    result = Result()
    assert result.total("cpu_time", [MAIN, RUN_PART]) == approx(0.6, rel=0.25)


def test_a_jvm_inside_a_c_program(planted, build):
    jvm = next(JDK.glob("**/server/libjvm.so"))
    program = build("java/embedding.c", *INCLUDES, jvm, f"-Wl,-rpath,{jvm.parent}")
    measure(program, f"-Djava.class.path={planted.classes}", planted.library, 0.3)
    assert Result().total("cpu_time", ["main", MAIN, RUN_PART], thread=0) == approx(0.3, rel=0.25)


@pytest.mark.parametrize(
    "options",
    [
        "-XX:+UseG1GC",
        "-XX:+UseSerialGC -XX:-TieredCompilation -XX:CompileThreshold=500",
        "-XX:+UseParallelGC -XX:+PreserveFramePointer -XX:ReservedCodeCacheSize=8m",
        "-XX:+UseZGC",
        "-XX:+UseShenandoahGC",
    ],
)
def test_a_jvm_in_turmoil_survives_and_no_class_is_mistaken_for_another(planted, options):
    java = [JAVA, "-Xmx128m", "-XX:+UnlockExperimentalVMOptions", *options.split()]
    if run(*java, "-version", status=None).returncode:
        pytest.skip("this JVM lacks the collector")
    done = measure(*java, "-cp", planted.classes, "planted.Churn", 1.5, flags=["--rate", "10000"])
    assert done.stdout.endswith("done\n")

    result = Result()
    visits = (re.search(r"visit(Even|Odd).*Guest(\d+)", ";".join(c.path)) for c in result.cells)
    guests = {(int(visit[2]), visit[1]) for visit in visits if visit}
    assert len(guests) > 3
    assert all(caller == ("Odd" if number % 2 else "Even") for number, caller in guests)
    assert broken_share(result) < 0.02


@pytest.mark.parametrize(
    "options",
    [
        "-Xint",
        "-XX:TieredStopAtLevel=1 -XX:-Inline",
        "-XX:-TieredCompilation -XX:-Inline",
        "-XX:-Inline -XX:CompileCommand=exclude,*.b -XX:CompileCommand=exclude,*.d",
        "-XX:+PreserveFramePointer -XX:-Inline -XX:CompileCommand=exclude,*.a",
    ],
)
def test_no_frame_is_lost_or_invented_between_two_methods(planted, options):
    command = [JAVA, *options.split(), "-cp", planted.classes, "planted.Chain", 0.7]
    measure(*command, flags=["--rate", "10000"])
    right = wrong = 0
    for cell in Result().cells:
        chain = re.findall(r"planted\.Chain[$\w]*\.(\w+)\(", ";".join(cell.path))
        if cell.metric == "cpu_time" and chain:
            if chain[0] == "main" and "abcdef".startswith("".join(chain[1:])):
                right += cell.value
            else:
                wrong += cell.value
    assert right > 0 and wrong < 0.005 * right
