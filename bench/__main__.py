"""Measures tarry beside its peers, and prints one table."""

import argparse
import contextlib
import os
import pathlib
import sys
import tempfile
import time

from bench import (
    rows_analysis,
    rows_binary,
    rows_counters,
    rows_debugging,
    rows_exchange,
    rows_gpu,
    rows_java,
    rows_lammps,
    rows_mpi,
    rows_regions,
    rows_sampling,
    rows_scale,
    rows_threads,
    rows_viewer,
)
from bench.table import Benchmark, Row, Skip, markdown
from bench.tools import BUILD, Failure

BENCHMARKS: list[Benchmark] = [
    rows_sampling.sample,
    rows_sampling.handler,
    rows_sampling.walk,
    rows_sampling.sample_data,
    rows_sampling.start,
    rows_counters.stat_start,
    rows_counters.counter_reads,
    rows_lammps.lammps_overhead,
    rows_lammps.lammps_start,
    rows_lammps.first_report,
    rows_java.javac,
    rows_mpi.mpi_calls,
    rows_mpi.mpi4py_calls,
    rows_mpi.mpi_data,
    rows_mpi.memory,
    rows_threads.openmp,
    rows_threads.mutex,
    rows_threads.tiny_things,
    rows_threads.gromacs,
    rows_regions.function_calls,
    rows_regions.mini_applications,
    rows_analysis.otf2,
    rows_analysis.native,
    rows_scale.otf2_ranks,
    rows_scale.more_ranks,
    rows_scale.more_events,
    rows_exchange.imports,
    rows_exchange.exports,
    rows_viewer.view_paths,
    rows_viewer.view_events,
    rows_debugging.stacks,
    rows_debugging.hang_watch,
    rows_binary.symbols,
    rows_binary.structure,
    rows_gpu.cuda_launch,
    rows_gpu.opencl_launch,
    rows_gpu.pytorch,
    rows_gpu.kernel_times,
]
ON_REQUEST: list[Benchmark] = [rows_scale.most_ranks, rows_scale.most_events]
BY_NAME = {each.__name__.replace("_", "-"): each for each in BENCHMARKS + ON_REQUEST}


def known(name: str) -> str:
    if name not in BY_NAME:
        raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(BY_NAME)}")
    return name


def busy_cores() -> float:
    """How many cores other programs keep busy just now."""

    def idle_s() -> float:
        return float(pathlib.Path("/proc/uptime").read_text().split()[1])

    before, pause_s = idle_s(), 0.25
    time.sleep(pause_s)
    return (os.cpu_count() or 1) - (idle_s() - before) / pause_s


def measure(name: str) -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        with contextlib.chdir(scratch):
            return list(BY_NAME[name]())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", type=known, metavar="NAME", help=", ".join(BY_NAME))
    names = parser.parse_args().names or [n for n in BY_NAME if BY_NAME[n] in BENCHMARKS]
    os.environ.pop("DEBUGINFOD_URLS", None)

    rows, disturbed, status = [], [], 0
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)
        if busy_cores() > 0.5:
            disturbed.append(name)
        try:
            rows += measure(name)
        except Skip as reason:
            print(f"skipped {name}: {reason}", file=sys.stderr)
        except Failure as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            status = 1
    print(markdown(rows))
    if disturbed:
        print(f"\nThe machine was busy, so do not trust the times of: {', '.join(disturbed)}")
    return status


sys.exit(main())
