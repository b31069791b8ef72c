"""Trains a model on random data and prints the median seconds of a step.

usage: train.py resnet|transformer|tiny [profile]
With `profile`, it prints the time of all kernels, as PyTorch's profiler sees it.
"""

import statistics
import sys
import time

import torch  # type: ignore
from torch import nn

STEPS = 40


def make_task(name: str) -> tuple[nn.Module, torch.Tensor]:
    if name == "resnet":
        import torchvision  # type: ignore

        return torchvision.models.resnet50(), torch.randn(128, 3, 224, 224)
    if name == "transformer":
        layer = nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
        return nn.TransformerEncoder(layer, 12), torch.randn(16, 512, 1024)
    # So small that the device waits for launches throughout: the worst case.
    layers = [part for _ in range(16) for part in (nn.Linear(128, 128), nn.ReLU())]
    return nn.Sequential(*layers), torch.randn(32, 128)


def train(name: str) -> float:
    torch.manual_seed(0)
    model, batch = (part.cuda() for part in make_task(name))
    optimizer = torch.optim.AdamW(model.parameters())
    times = []
    for _ in range(STEPS * 25 if name == "tiny" else STEPS):
        start = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(batch).float().square().mean()
        loss.backward()
        optimizer.step()
        loss.item()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def kernel_seconds(name: str) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        train(name)
    work = (event for event in profiler.events() if event.device_type.name == "CUDA")
    return float(sum(event.device_time for event in work if not event.name.startswith("Mem"))) / 1e6


if __name__ == "__main__":
    if sys.argv[2:]:
        print("kernel_seconds", kernel_seconds(sys.argv[1]))
    else:
        print("step_seconds", train(sys.argv[1]))
