"""What measuring accelerators costs, and how its times compare."""

import functools
import pathlib
import shutil
import subprocess
import sys
from typing import Iterator

from bench.table import Row, Skip
from bench.tools import SOURCES, TARRY, Command, compile_program, library, medians, run, under

TRAIN: Command = [sys.executable, SOURCES / "gpu" / "train.py"]


def require(what: str, *command: str) -> None:
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True).returncode:
        raise Skip(f"there is no {what}")


def require_pytorch() -> None:
    probe = "import torch, torchvision; torch.cuda.init()"
    require("PyTorch with a GPU", sys.executable, "-c", probe)


def build_bare_cupti() -> pathlib.Path:
    toolkit = pathlib.Path(shutil.which("nvcc") or "").resolve().parents[1]
    header, library = (next(toolkit.rglob(name), None) for name in ("cupti.h", "libcupti.so.*"))
    if not header or not library:
        raise Skip(f"{toolkit} has no CUPTI")
    flags = [f"-I{header.parent}", f"-I{toolkit}/include", f"-Wl,-rpath,{library.parent}"]
    source = SOURCES / "gpu" / "bare_cupti.c"
    run("cc", "-O2", "-shared", "-fPIC", "-o", "bare.so", source, library, *flags)
    return pathlib.Path("bare.so").resolve()


def cuda_launch() -> Iterator[Row]:
    require("NVIDIA GPU", "nvidia-smi")
    run("nvcc", "-O2", "-arch=native", "-o", "launches", SOURCES / "gpu" / "launches.cu")
    bare = ["env", f"CUDA_INJECTION64_PATH={build_bare_cupti()}"]

    def launch_us(tool: str) -> float:
        return run(*(bare if tool == "bare" else under(tool)), "./launches")["launch_ns"] / 1000

    us = medians(5, {t: functools.partial(launch_us, t) for t in ("plain", "bare", "tarry")})
    own, floor = us["tarry"] - us["plain"], us["bare"] - us["plain"]
    yield Row("a CUDA launch with its path", "µs", own, "bare CUPTI", floor, most=floor + 0.35)

    launches = run(*under("tarry"), "./launches")["launches"]
    data = sum(file.stat().st_size for file in pathlib.Path("tarry").glob("*.data"))
    yield Row("data per CUDA launch", "B", data / launches, most=16)


def opencl_launch() -> Iterator[Row]:
    library("libOpenCL.so")
    program = compile_program("opencl_launches", "-lOpenCL")

    def launch_us(tool: str, *arguments: str) -> float:
        return run(*under(tool), program, *arguments)["launch_ns"] / 1000

    us = medians(
        5,
        {
            "plain": lambda: launch_us("plain"),
            "bare": lambda: launch_us("plain", "events"),
            "tarry": lambda: launch_us("tarry"),
        },
    )
    own, floor = us["tarry"] - us["plain"], us["bare"] - us["plain"]
    yield Row("an OpenCL launch with its path", "µs", own, "bare events", floor)


def pytorch() -> Iterator[Row]:
    require_pytorch()

    def step_s(tool: str, model: str) -> float:
        return run(*under(tool), *TRAIN, model)["step_seconds"]

    for model in "resnet", "transformer", "tiny":
        step = medians(3, {t: functools.partial(step_s, t, model) for t in ("plain", "tarry")})
        percent = 100 * (step["tarry"] / step["plain"] - 1)
        yield Row(f"slowdown of PyTorch training, {model}", "%", percent, most=5)


def kernel_times() -> Iterator[Row]:
    require_pytorch()
    reference = run(*TRAIN, "transformer", "profile")["kernel_seconds"]
    run(*under("tarry"), *TRAIN, "transformer")
    folded = run(TARRY, "report", "tarry", "--format", "folded", "--metric", "gpu_time").output
    rows = (line.rsplit(";", 1)[-1].rsplit(" ", 1) for line in folded.splitlines())
    own = sum(int(us) for name, us in rows if not name.startswith("<")) / 1e6
    title = "kernel time, difference from PyTorch's profiler"
    yield Row(title, "%", 100 * abs(own / reference - 1), most=2)
