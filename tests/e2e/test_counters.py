"""`tarry run -e`, `tarry stat` and `tarry info`."""

import os
import pathlib
import re
import time
import shutil
import signal

import pytest
from pytest import approx

from counting import needs_events, printed, rows, stores_in, totals, works
from harness import PROGRAMS, TARRY, Result, measure, mpirun, run, tarry

pytestmark = needs_events
CORES = sorted(os.sched_getaffinity(0))
SKYLAKE = {"LIBPFM_FORCE_PMU": "skl"}


@pytest.fixture
def known(build):
    return build("counters/known.c", "-no-pie")


@pytest.fixture
def pretend(build):
    return {"LD_PRELOAD": str(build("counters/pretend_pmu.c", "-shared", "-fPIC", "-ldl"))}


def stat(*command, flags=(), launcher=(), **options):
    return run(*launcher, TARRY, "stat", *flags, "--", *command, **options)


def by_thread(result, metric, count):
    return [result.total(metric, thread=thread) for thread in range(count)]


def test_several_events_each_have_their_own_paths_loops_and_lines(known):
    stores = stores_in(known)
    measure(known, "stores", "touch", "spin", flags=["-e", stores, "-e", "page-faults,task-clock"])
    result = Result("experiment", "--detail", "lines")
    source = (PROGRAMS / "counters/known.c").read_text().splitlines()
    loop = 1 + next(n for n, line in enumerate(source) if "the loop of stores" in line)
    touching = 1 + source.index("\t\tmemory[at] = 1;")
    assert result.total(stores, "store_300") == 300 and result.total(stores, "store_100") == 100
    assert result.total(stores, f"loop at known.c:{loop}") >= 398
    assert result.total("page-faults", "touch", f"known.c:{touching}") == approx(10000, abs=62)
    assert result.total("task-clock", "spin") >= 0.18e9


def test_a_period_thins_the_samples_and_loses_no_count(known):
    stores = stores_in(known)
    measure(known, "stores", flags=["-e", f"{stores}@7"])
    assert Result().total(stores) == 400
    assert Result().total(stores, "store_300") == approx(300, abs=7)


def test_sampled_threads_and_children_count_even_if_alive_at_exit(known):
    stores = stores_in(known)
    measure(known, "family", "exec", "stores", flags=["-e", stores])
    assert by_thread(Result(), stores, 5) == [500, 10, 20, 30, 300]


@pytest.mark.skipif(not works("context-switches"), reason="the kernel may not be counted")
def test_switches_go_to_the_sleep_and_do_not_end_it(known):
    measure(known, "spin", "nap", flags=["-e", "context-switches,page-faults:uk"])
    assert Result().total("context-switches", "nap") >= 50


def test_a_program_may_close_and_reuse_our_descriptors(known):
    measure(known, "reuse", "touch", flags=["-e", "page-faults"])
    result = Result()
    assert "closed the descriptors" in result.warnings
    assert result.total("page-faults", "touch") == approx(10000, abs=62)


def test_closing_all_descriptors_through_libc_loses_no_count(known):
    stores = stores_in(known)
    measure(known, "close", flags=["-e", stores])
    assert Result().total(stores) == 300 and "closed" not in Result().warnings


def test_counters_take_nothing_from_a_low_limit_on_open_files(known):
    stores = stores_in(known)
    limited = ["sh", "-c", 'ulimit -Sn 64 && exec "$@"', "sh"]
    command = [known, "crowd", "spare"]
    measured = run(*limited, TARRY, "run", "-o", "experiment", "-e", stores, *command)
    assert measured.stdout == run(*limited, *command).stdout
    assert Result().total(stores) == sum(range(201))


def test_a_clock_charges_time_in_the_kernel_where_cpu_time_does(known):
    measure(known, "alternate", flags=["-e", "task-clock"])
    result = Result()
    for name in "in_kernel", "spin":
        share = result.total("task-clock", name) / result.total("task-clock")
        assert share == approx(result.total("cpu_time", name) / result.total("cpu_time"), abs=0.05)


def test_a_kept_count_has_the_length_of_the_run():
    start = time.monotonic()
    stat("sleep", "0.5", flags=["-e", "task-clock", "-o", "experiment"])
    elapsed = time.monotonic() - start
    assert 0.45 < Result().total("time") < elapsed


def test_hpcruns_timers_set_the_rate_and_name_the_times(known):
    measure(known, "spin", "nap", flags=["-e", "CPUTIME@1000", "-e", "REALTIME,BLOCKTIME"])
    result = Result()
    assert result.total("samples") > 120
    for name, metric in (
        ("CPUTIME", "cpu_time"),
        ("REALTIME", "time"),
        ("BLOCKTIME", "blocked_time"),
    ):
        assert result.total(name) == approx(result.total(metric)) and result.total(name) > 0


def test_counters_are_read_at_the_boundaries_of_regions():
    tarry("cc", "gcc", "-O2", "-g", PROGRAMS / "counters/regions.c", "-o", "regions")
    measure("./regions", flags=["--no-throttle", "-e", "page-faults@1000000"])
    result = Result()
    assert result.total("page-faults", leaf="inner") == approx(5000, abs=50)
    assert result.total("page-faults", leaf="outer") == approx(3000, abs=50)


@pytest.mark.unsanitized
def test_the_highest_precision_is_taken_and_a_higher_one_refused(known, pretend):
    assert "precision 2" in tarry("info", "cycles", env=pretend).stdout
    refusal = measure(known, flags=["-e", "cycles:ppp"], env=pretend, status=125)
    assert "that precision" in refusal.stderr
    measure(known, "fork", "touch", flags=["-e", "cycles:P@f500"], env=pretend)
    assert Result().total("cycles:P", "main", "touch") == approx(10000, rel=0.1)


def test_precise_samples_of_a_fixed_period_come_one_by_one(known, pretend):
    measure(known, "fork", "touch", flags=["-e", "cycles@1000"], env=pretend)
    assert Result().total("cycles", "main", "touch") == approx(10000, rel=0.15)


def test_pmus_are_read_as_linux_describes_them(tmp_path):
    """Two types of core and a unit between them, in place of this machine's PMUs."""
    files = {"big/cpus": "0", "little/cpus": "1", "between/cpumask": "0"}
    for number, pmu in enumerate(["between", "big", "little"], 20):
        files[f"{pmu}/type"] = str(number)
        files[f"{pmu}/format/event"] = "config:0-7,32-35"
        files[f"{pmu}/events/slots"] = "event=0x1c2"
    files["big/events/slots.scale"] = "4"
    for name, text in files.items():
        (tmp_path / "pmus" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pmus" / name).write_text(text + "\n")
    script = 'mount --bind pmus /sys/bus/event_source/devices  && exec "$@"'
    done = run(
        "unshare", "-rm", "sh", "-c", script, "-", TARRY, "info", "slots", "branches", status=None
    )
    if "type=" not in done.stdout:
        pytest.skip("no mount namespace")
    assert re.findall(r"\S+ x type=.*config=\w+", done.stdout) == [
        "+4 x type=21,config=0x1000000c2",
        "+1 x type=22,config=0x1000000c2",
        "+1 x type=0,config=0x1500000004",
        "+1 x type=0,config=0x1600000004",
    ]


def test_stat_says_when_it_may_not_count_in_the_kernel(pretend):
    env = {**pretend, "PRETEND_PARANOID": "1"}
    done = stat("true", flags=["-e", "cycles,page-faults:u,task-clock,minor-faults"], env=env)
    assert "The kernel's part of cycles, minor-faults was not" in done.stderr
    assert "kernel's part" not in stat("true", flags=["-e", "page-faults:u"], env=env).stderr


def test_stat_counts_each_thread_and_child_exactly(known):
    stores = stores_in(known)
    done = stat(known, "family", flags=["-e", stores, "-o", "experiment", "--per", "thread"])
    if "from a moment after" in done.stderr:
        pytest.skip("this kernel does not report threads as they end")
    assert printed(done, stores) == "460"
    assert re.findall(r"(\d+)  known$", done.stderr, re.M) == ["100", "10", "20", "30", "300"]
    assert by_thread(Result(), stores, 5) == [100, 10, 20, 30, 300]
    stat(known, "crowd", "abort", flags=["-qe", stores, "-o", "crowd"], status=-signal.SIGABRT)
    assert by_thread(Result("crowd"), stores, 201) == list(range(201))


def test_an_older_kernel_has_exact_totals_and_says_when_threads_are_not(known):
    old, stores = {"TARRY_TEST_OLD_KERNEL": "1"}, stores_in(known)
    assert printed(stat(known, "family", flags=["-e", stores], env=old), stores) == "460"
    done = stat(known, "nap", "stores", flags=["-e", stores, "--per", "thread"], env=old)
    assert printed(done, stores) == "400" and "from a moment after" in done.stderr


@pytest.mark.parametrize("outside", [False, True])
def test_stat_tells_ranks_apart_and_speaks_once(known, outside):
    stores, launcher = stores_in(known), mpirun(3)
    command = [*(launcher if outside else []), known, "nap", "rank"]
    flags = ["-e", stores, "-o", "experiment"]
    done = stat(*command, flags=flags, launcher=[] if outside else launcher)
    assert printed(done, stores) == "600" and done.stderr.count("peak memory") == 1
    assert [Result().total(stores, rank=rank) for rank in range(3)] == [100, 200, 300]


def test_stat_leaves_streams_and_status_alone_and_needs_no_preload(build):
    done = stat("sh", "-c", "cat; exit 3", input="words", status=3)
    assert done.stdout == "words" and os.listdir() == []
    stat("./absent", status=127)
    static = build("counters/known.c", "-static")
    stores = stores_in(static)
    assert printed(stat(static, "stores", flags=["-e", stores]), stores) == "400"


def test_resources_have_totals_and_a_course(known):
    script = f"{known} nap touch nap; head -c 3000000 /dev/zero > /dev/null"
    stat("sh", "-c", script, flags=["-qo", "experiment"])
    course = rows("experiment", "--view", "resources")
    size, last = 10000 * os.sysconf("SC_PAGE_SIZE"), course[-1]
    assert size < last["peak_memory"] < size + 20e6 and last["sleeps"] >= 100
    assert last["minor_faults"] == approx(10300, abs=300)
    assert last["bytes_written"] == approx(3e6, abs=1000)
    assert len(course) > 3 and max(point["memory"] for point in course) > size
    assert [p["minor_faults"] for p in course] == sorted(p["minor_faults"] for p in course)


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
@pytest.mark.parametrize("verb", ["stat", "run"])
def test_a_counter_that_takes_turns_is_scaled_and_one_that_never_ran_is_not_0(known, pretend, verb):
    env = {**pretend, "PRETEND_CORE": str(CORES[0])}

    def count(name, *work):
        flags = ["-e", "instructions,cycles", "-o", name]
        return run("taskset", "-c", CORES[1], TARRY, verb, *flags, known, "fork", *work, env=env)

    count("half", "touch", "spin", "on", CORES[0], "touch", "spin")
    half = totals("half")
    coverage = half["instructions"]["coverage"]
    assert 0.3 < coverage < 0.7 and half["cycles"]["coverage"] == 1
    assert half["instructions"]["value"] * coverage == approx(10000, rel=0.02)
    assert "scaled up" in Result("half").warnings

    done = count("never", "touch")
    assert verb == "run" or printed(done, "instructions") == "not counted"
    assert totals("never")["instructions"]["value"] is None and "ipc" not in totals("never")
    assert re.search("instructions +not counted", tarry("report", "never").stdout)


@pytest.mark.parametrize("events", ["cycles", "cycles,task-clock"])
def test_threads_that_share_cores_keep_their_own_time_and_are_not_scaled(known, pretend, events):
    stat(known, "team", "crowd", flags=["-e", events, "-o", "experiment"], env=pretend)
    result = Result()
    assert totals()["cycles"]["coverage"] == 1 and "scaled up" not in result.warnings
    for thread in range(1, 9):
        assert result.total("cpu_time", thread=thread) > 0.028
        if "task-clock" in events:
            clock = result.total("task-clock", thread=thread) / 1e9
            assert result.total("cpu_time", thread=thread) == approx(clock, rel=0.02)


def test_resources_include_a_child_that_nobody_waits_for(known):
    stat("sh", "-c", f"({known} spin &) | cat", flags=["-qo", "experiment"])
    last = rows("experiment", "--view", "resources")[-1]
    assert last["user_time"] + last["system_time"] > 0.1


def test_more_events_than_registers_take_a_run_for_each_group(known):
    events = [stores_in(known, cell) for cell in range(6)]
    flags = ["-e", ",".join(events), "--derive", f"ratio={{{events[5]}}}/{{{events[1]}}}"]
    if stat(known, flags=flags, status=None).returncode == 0:
        pytest.skip("this processor has six debug registers")
    assert "--per-group" in stat(known, flags=flags, status=125).stderr
    done = stat(known, "cells", flags=[*flags, "--per-group"])
    assert [printed(done, name) for name in [*events, "ratio"]] == [*"123456", "3.00"]

    measure(known, "cells", flags=[*flags, "--per-group"], output="part")
    tarry("merge", *sorted(pathlib.Path().glob("part-*")), "-o", "whole")
    assert [totals("whole")[name]["value"] for name in [*events, "ratio"]] == [1, 2, 3, 4, 5, 6, 3]


@pytest.mark.parametrize("verb", ["stat", "run"])
@pytest.mark.parametrize(
    "event, cause",
    [
        ("page-falts", "did you mean page-faults"),
        ("papi_tot_cyx", "did you mean PAPI_TOT_CYC"),
        ("nowhere/event=1/", "no PMU named nowhere"),
        ("page-faults@soon", "after @ comes a period"),
        ("context-switches:u", "only in the kernel"),
        ("mem:here", "a breakpoint is"),
        ("page-faults,,cs", "needs a name"),
    ],
)
def test_a_bad_event_is_refused_before_the_program_starts(verb, event, cause):
    assert cause in tarry(verb, "-e", event, "touch", "ran", status=125).stderr
    assert os.listdir() == []


@pytest.mark.skipif(works("cycles"), reason="this machine has hardware counters")
@pytest.mark.parametrize("flags", [["-e", "cycles"], ["-e", "PAPI_L2_DCM"], ["--preset", "cache"]])
def test_absent_counters_are_named_as_the_cause(flags):
    assert "no hardware counters" in stat("true", flags=flags, status=125).stderr


@pytest.mark.parametrize("event", ["page-faults", "instructions:u", "branches:u"])
def test_counts_are_within_a_percent_of_perfs(known, event):
    if not works(event) or not shutil.which("perf"):
        pytest.skip(f"perf cannot count {event} here")
    command = [known, "touch"] if event == "page-faults" else ["seq", "20000000", "-1", "1"]
    quietly = ["sh", "-c", '"$@" > /dev/null', "sh", *command]
    theirs = run("perf", "stat", "-x,", "-e", event, *quietly).stderr.split(",")[0]
    assert int(printed(stat(*quietly, flags=["-e", event]), event)) == approx(int(theirs), rel=0.01)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="forces an Intel processor")
def test_native_names_and_presets_have_the_codes_that_intel_publishes():
    def terms(name):
        text = tarry("info", name, env=SKYLAKE, status=None).stdout
        return re.findall(r"([-+]\d+) x type=4,config=(\w+)", text)

    assert terms("BR_MISP_RETIRED:CONDITIONAL") == [("+1", "0x1c5")]
    assert terms("mem_load_retired.l1_miss:u:pp") == [("+1", "0x8d1")]
    widths = [("+1", "0x1c7"), ("+2", "0x4c7"), ("+4", "0x10c7"), ("+8", "0x40c7")]
    assert terms("papi_dp_ops") == widths


@pytest.mark.unsanitized
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="forces an Intel processor")
def test_a_preset_is_the_weighted_sum_of_its_terms(known, pretend):
    stat(known, "touch", flags=["-qe", "PAPI_DP_OPS,r1c7:u", "-o", "x"], env={**pretend, **SKYLAKE})
    counts = totals("x")
    assert counts["PAPI_DP_OPS"]["value"] == (1 + 2 + 4 + 8) * counts["r1c7:u"]["value"] > 150000
    assert counts["mflops_double"]["value"] > 0


def test_info_lists_the_machine_and_only_events_that_work():
    text = tarry("info").stdout
    for heading in "Processors", "Caches", "TLBs", "NUMA node", "Open MPI", "libgomp", "Permitted":
        assert heading in text
    listed = re.findall(r"^    (\S+)", tarry("info", "--events").stdout, re.M)
    assert "page-faults" in listed and ("cycles" in listed) == works("cycles")
    assert all(works(event) for event in listed[:12])
    tarry("info", "page-faults", "page-falts", status=1)
