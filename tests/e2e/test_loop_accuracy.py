"""Time lands in the right loop with the right line, whatever the compiler did."""

import collections
import operator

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
# Loops with no condition at the top, and an `if` that looks just like the test for an empty loop.
NEED_THE_TEXT = {"kernels.c": [14, 15], "kernels.f90": [8]}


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


def check_share(counts, source, slack=0):
    """A loop may be named up to `slack` lines below its own."""
    marks = marked_loops(source)

    def is_right(kernel, loops):
        allowed = [
            [f"loop at {source}:{line + below}" for below in range(slack + 1)]
            for line in marks[kernel - 1]
        ]
        return len(loops) == len(allowed) and all(map(operator.contains, allowed, loops))

    wrong = {key: count for key, count in counts.items() if not is_right(*key)}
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
    # gfortran may leave nothing of a `do` line, and then the body's first line stands for it.
    slack = 3 if compiler == "gfortran" else 0
    kept = {key: n for key, n in counts.items() if key[0] not in NEED_THE_TEXT.get(source, [])}
    check_share(kept, source, slack)
