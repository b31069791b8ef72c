"""make.py BUILD DIRECTORY: stores examples of today's formats, for all later releases to open.

Run it when a format gains something, into a new directory: examples are never made again. Each
archive holds `input` and the `cells.tsv` that it gave. The runs have namespaces of their own, so
that nothing of the machine shows in them.
"""

import os
import pathlib
import re
import shutil
import subprocess
import sys
import tarfile

TESTS = pathlib.Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "e2e"))

from harness import mpirun  # noqa: E402

HOME = pathlib.Path("/home/example")
NAMESPACES = "unshare --user --map-root-user --mount --uts --net".split()
CC = "-O2 -g -pthread -D_GNU_SOURCE -I. -I/opt/tarry/include -fno-optimize-sibling-calls -o app"
RUN = "tarry run --quiet -o input"


def mpi(source: str, ranks: int, arguments: str = "", flags: str = "") -> str:
    launcher = " ".join(mpirun(ranks))
    return f"mpicc.openmpi {source} -w {CC}; {launcher} {RUN} {flags} ./app {arguments}"


def serial(source: str, arguments: str = "", flags: str = "", cc: str = "gcc") -> str:
    return f"{cc} {source} {CC}; {RUN} {flags} ./app {arguments}"


def derived(run: str, command: str) -> str:
    return f"{run}; mv input run; tarry {command} -o input"


CUDA = (
    "gcc gpu/simulator.c -O2 -D_GNU_SOURCE -I. $CUDA_HEADERS -shared -fPIC -o libcuda.so.1;"
    f"ln -s libcuda.so.1 libcupti.so.99; export CUDA_HOME={HOME};"
) + serial(f"gpu/simulated.c {HOME}/libcuda.so.1", "vary")
HYBRID = mpi("threads/hybrid.c -fopenmp", 2)
EXAMPLES = {
    "messages": mpi("mpi/messages.c", 2),
    "requests": mpi("mpi/requests.c", 2),
    "communicators": mpi("mpi/communicators.c", 3),
    "windows": mpi("mpi/windows.c", 2),
    "files": mpi("mpi/files.c", 2),
    "one_file": mpi("analysis/planted.c", 9, "chain 3"),
    "hybrid": HYBRID,
    "tasks": serial("threads/openmp.c -fopenmp", "taskwait"),
    "mutex": serial("threads/posix.c", "mutex"),
    "regions": serial("regions/named.c", "values"),
    "functions": serial("regions/functions.c", "paths 10", "--trace", cc="tarry cc gcc"),
    "counters": serial("report/serial.c", flags="-e page-faults -e task-clock"),
    "stat": f"gcc report/serial.c {CC}; tarry stat -e page-faults -o input -- ./app",
    "cuda": CUDA,
    "python": f"{RUN} python3 -c 'sum(n * n for n in range(3_000_000))'",
    "crash": f"{serial('debug/crash.c', 'in_thread')} || true",
    "hang": f"{mpi('debug/hangs.c', 3, 'ring', '--hang-after 1 --end-on deadlock')} || true",
    "result": derived(mpi("report/uneven.c", 2), "analyze run"),
    "merged": derived(f"{serial('report/serial.c')}; {RUN}2 ./app", "merge run input2"),
    "otf2": derived(HYBRID, "export run --to otf2"),
    "otf2_windows": derived(mpi("mpi/windows.c", 2), "export run --to otf2"),
    "otf2_cuda": derived(CUDA, "export run --to otf2"),
}


def shell(script: str) -> None:
    subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL)


def disguise_machine(build: pathlib.Path) -> None:
    cache = (build / "CMakeCache.txt").read_text()
    headers = re.findall(r"^cu\w+_INCLUDE_DIR:PATH=(.*)", cache, re.MULTILINE)
    shell(
        "hostname node; ip link set lo up; mount -t tmpfs none /opt; mount -t tmpfs none /home;"
        "echo 00000000-0000-0000-0000-000000000000 >/opt/boot;"
        "mount --bind /opt/boot /proc/sys/kernel/random/boot_id;"
        f"mkdir /opt/tarry; cp -R {build}/bin {build}/lib {build}/include /opt/tarry;"
        "strip --strip-debug /opt/tarry/lib/tarry/libtarry.so"
    )
    os.environ.clear()
    os.environ.update(
        PATH="/opt/tarry/bin:/usr/bin:/bin",
        HOME=str(HOME),
        TMPDIR="/opt",
        OMP_WAIT_POLICY="passive",
        CUDA_HEADERS=" ".join(f"-isystem{directory}" for directory in headers),
    )


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uname = member.gname = ""
    return member


def store(script: str, path: pathlib.Path) -> None:
    shutil.copytree(TESTS / "programs", HOME)
    os.chdir(HOME)
    shell(f"{script}; tarry report input --format tsv --detail lines >cells.tsv")
    with tarfile.open(path, "x:xz") as archive:
        for name in "input", "cells.tsv":
            archive.add(name, filter=anonymous)
    os.chdir("/")
    shutil.rmtree(HOME)


def main() -> None:
    if not os.environ.get("IN_NAMESPACES"):
        os.environ["IN_NAMESPACES"] = "yes"
        os.execvp("unshare", [*NAMESPACES, sys.executable, *sys.argv])
    build, directory = (pathlib.Path(path).resolve() for path in sys.argv[1:3])
    directory.mkdir()
    disguise_machine(build)
    for name, script in EXAMPLES.items():
        store(script, directory / f"{name}.tar.xz")


main()
