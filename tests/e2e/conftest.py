"""Fixtures for tests that run the built tarry on real programs."""

import hashlib
import shutil
import signal
import subprocess

import pytest

from harness import PROGRAMS


def pytest_configure():
    """A shell's background job ignores these, and the programs under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("runtime/spin.c", "-O0", cc="clang") compiles a file of tests/programs once."""
    root = tmp_path_factory.mktemp("programs")

    def compile_once(source, *flags, cc="gcc", name=None):
        flags = [str(flag) for flag in flags]
        folder = root / hashlib.sha1(repr((source, flags, cc)).encode()).hexdigest()[:10]
        program = folder / (name or (PROGRAMS / source).stem)
        if "-fuse-ld=gold" in flags and not shutil.which("ld.gold"):
            pytest.skip("binutils has no gold any more")
        if not program.exists():
            folder.mkdir(exist_ok=True)
            command = [cc, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}"]
            command += ["-o", program, PROGRAMS / source, *flags]
            subprocess.run(command, check=True, cwd=folder)
        return program

    return compile_once


@pytest.fixture(autouse=True)
def private_debug_environment(tmp_path, monkeypatch):
    """No server is asked, and nothing is cached outside the test's own directory."""
    for variable in ("DEBUGINFOD_URLS", "TARRY_DEBUG_PATH"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
