"""Time lands in the right loop with the right line, whatever the compiler did."""

import collections

import pytest

from harness import run
from structure import SOURCES, chains, marked_loops

COMPILERS = [
    ("gcc", "kernels.c"),
    ("clang", "kernels.c"),
    ("g++", "kernels.cpp"),
    ("clang++", "kernels.cpp"),
    ("gfortran", "kernels.f90"),
]
LEVELS = ["-O0", "-O1", "-O2", "-O3", "-O3 -flto", "-O3 -ffast-math -funroll-loops"]
# With a constant count the line is lost, and an `if` looks like the test for an empty loop.
NEED_THE_TEXT = [("kernels.f90", 7), ("kernels.f90", 8)]


def loops_by_kernel(build, compiler, source, flags):
    """Counts the samples by kernel and by the loops around them, in all frames."""
    sampler = build("binary/sampler.c", "-c", name="sampler.o")
    linker = ["-fuse-ld=lld"] if "clang" in compiler else []
    program = build(f"binary/{source}", *flags, *linker, sampler, cc=compiler)
    samples = [
        (int(line.split()[0]), [int(word, 16) for word in line.split()[1:]])
        for line in run(program, len(marked_loops(source))).stdout.splitlines()
    ]
    addresses = sorted({address for _, stack in samples for address in stack})
    scopes = dict(zip(addresses, chains(program, addresses)))

    def loops(stack):
        names = (scope["name"] for address in stack for scope in scopes[address])
        return tuple(name for name in names if "loop at" in name and "sampler.c" not in name)

    return collections.Counter((kernel, loops(stack)) for kernel, stack in samples)


def check_share(counts, source):
    marks = marked_loops(source)
    wrong = {
        (kernel, loops): count
        for (kernel, loops), count in counts.items()
        if loops != tuple(f"loop at {source}:{line}" for line in marks[kernel - 1])
    }
    share = 1 - sum(wrong.values()) / sum(counts.values())
    print(f"{share:.1%}")
    assert share >= 0.98, {key: count for key, count in wrong.items() if count > 5}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler, source", COMPILERS)
def test_time_is_in_the_right_loop(build, compiler, source, level):
    check_share(loops_by_kernel(build, compiler, source, level.split()), source)


@pytest.mark.parametrize("level", ["-O3", "-O3 -flto"])
@pytest.mark.parametrize("compiler, source", COMPILERS)
def test_vector_loops_are_placed_without_the_source_text(build, compiler, source, level):
    flags = [*level.split(), f"-fdebug-prefix-map={SOURCES}=/moved/away"]
    counts = loops_by_kernel(build, compiler, source, flags)
    check_share(
        {key: n for key, n in counts.items() if (source, key[0]) not in NEED_THE_TEXT}, source
    )
