"""Building and installing, as the README tells users to."""

import os
import pathlib
import re
import shutil

import pytest

from harness import PROGRAMS, ROOT, TARRY, VERBS, Result, measure, mpirun, run, tarry

BUILD = TARRY.parents[1]
PACKAGERS_FLAGS = {
    "CFLAGS": "-flto=auto -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=3"
    " -fexceptions -ffunction-sections -Wformat -Werror=format-security",
    "LDFLAGS": "-Wl,-Bsymbolic-functions,-z,relro,--gc-sections",
}


def make(*arguments):
    return run(
        "make", "-C", ROOT, *arguments, env={"MAKEFLAGS": "", **PACKAGERS_FLAGS}, timeout=600
    )


def assert_measures(program, build):
    run(program, "run", "--quiet", "-o", "experiment", build("installation/busy.c"))
    assert Result().share("cpu_time", under="keep_busy") > 0.8


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    root = tmp_path_factory.mktemp("trees")
    run("cmake", "--install", BUILD, "--prefix", root / "first place")
    return (root / "first place").rename(root / "second: place")


def test_a_moved_tree_measures_and_reports(moved, build):
    pathlib.Path("link").symlink_to(moved / "bin" / "tarry")
    assert_measures("./link", build)
    assert "keep_busy" in run("./link", "report", "experiment", "--view", "flat").stdout


def test_installed_programs_do_not_look_for_libraries_in_the_build(moved):
    for file in [moved / "bin" / "tarry", *(moved / "lib" / "tarry").iterdir()]:
        assert str(BUILD) not in run("readelf", "--dynamic", file, status=None).stdout


def manual(tree, name):
    with open(tree / "share" / "man" / "man1" / f"{name}.1") as page:
        done = run("man", "--warnings", "-l", "-", stdin=page, env={"MANWIDTH": "200"})
    assert done.stderr == ""
    return " ".join(done.stdout.split())


@pytest.mark.parametrize("verb", VERBS)
def test_a_manual_page_says_all_that_help_does(moved, verb):
    page = manual(moved, f"tarry-{verb}")
    for line in tarry(verb, "--help").stdout.replace("Usage:", "").splitlines():
        assert " ".join(line.split()) in page or line[:-1].upper() in page
    assert f"tarry-{verb}(1)" in manual(moved, "tarry")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "lack",
    [
        "CMAKE=no-such-cmake",
        "CMAKE_FLAGS=-DCMAKE_FIND_ROOT_PATH=/nowhere -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
    ],
    ids=["cmake", "libraries"],
)
def test_a_bare_machine_builds_the_measuring_half_and_says_so(lack, build):
    here = pathlib.Path.cwd()
    done = make("install", f"BUILD={here}/the build", f"PREFIX={here}/the tree", lack)
    (notice,) = re.findall("^tarry: .*measuring half.*", done.stdout + done.stderr, re.MULTILINE)
    assert "make setup" in notice
    shutil.rmtree("the build")

    for file in "bin/tarry", "lib/tarry/libtarry.so":
        needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", f"the tree/{file}").stdout)
        assert all(re.match(r"libc\.|libdl\.|libpthread\.|ld", name) for name in needed)
    assert_measures("the tree/bin/tarry", build)
    assert "measure only" in run("the tree/bin/tarry", "report", "experiment", status=1).stderr


@pytest.fixture
def install_packages():
    """Runs the script on a made-up Debian; returns the run and the privileged commands tried."""

    def attempt(*sections, have, user, status=0):
        pathlib.Path("have").write_text("".join(f"installed {name}\n" for name in have))
        log = pathlib.Path("log")
        log.write_text("")
        for name, body in {
            "dpkg-query": "cat have",
            "id": f"echo {user}",
            "apt-get": 'echo "apt-get $*" >>log',
            "sudo": 'printf "sudo " >>log; "$@"',
        }.items():
            pathlib.Path(name).write_text(f"#!/bin/sh\n{body}\n")
            os.chmod(name, 0o755)
        env = {"PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
        done = run(ROOT / "scripts" / "install-packages", *sections, env=env, status=status)
        return done, log.read_text().splitlines()

    return attempt


@pytest.mark.parametrize("user, prefix", [(0, "apt-get"), (1000, "sudo apt-get")])
def test_only_missing_packages_are_installed(install_packages, user, prefix):
    done, commands = install_packages("demo", have=["libopenmpi-dev"], user=user)
    assert done.stdout == "Installing with apt-get: openmpi-bin\n"
    assert commands[-1].startswith(prefix) and commands[-1].endswith("--no-remove openmpi-bin")


def test_nothing_happens_when_all_packages_are_there(install_packages):
    done, commands = install_packages("demo", have=["libopenmpi-dev", "openmpi-bin"], user=1000)
    assert (done.stdout, done.stderr, commands) == ("", "", [])


def test_an_unknown_section_is_refused(install_packages):
    done, commands = install_packages("demo", "nonsense", have=[], user=0, status=2)
    assert "nonsense" in done.stderr and commands == []


@pytest.mark.unsanitized
def test_the_debian_package_finds_an_imbalance(build):
    config = BUILD / "CPackConfig.cmake"
    run("cpack", "--config", config, "-B", os.getcwd(), timeout=300, umask=0o077)
    (package,) = pathlib.Path().glob("tarry_*.deb")
    listing = run("dpkg-deb", "--contents", package).stdout
    modes = {line.split()[0] for line in listing.splitlines()}
    assert modes == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    assert "doc/tarry/copyright" in listing and "man1/tarry-run.1.gz" in listing
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, "root")
    installed = "root/usr/bin/tarry"
    program = build("report/uneven.c", cc="mpicc.openmpi")
    run(*mpirun(2), installed, "run", "--quiet", "-o", "experiment", program)
    causes = run(installed, "report", "experiment", "--view", "causes", "--format", "tsv").stdout
    assert "main;step;extra" in causes
    assert Result().total("visits", under=["main", "step"], leaf="MPI_Barrier") == 40


@pytest.mark.unsanitized
def test_the_source_tarball_has_the_sources_and_nothing_built():
    config = BUILD / "CPackSourceConfig.cmake"
    run("cpack", "--config", config, "-B", os.getcwd(), timeout=300)
    (tarball,) = pathlib.Path().glob("tarry-*.tar.gz")
    names = {name.partition("/")[2] for name in run("tar", "-tf", tarball).stdout.splitlines()}
    sources = {str(path.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.[ch]")}
    assert sources | {"Makefile", "scripts/build-without-cmake"} <= names
    assert [name for name in names if re.match(r"build|\.git/|.*\.(o|so|pyc)$", name)] == []


@pytest.fixture(scope="module")
def moved_plainly(tmp_path_factory):
    """Search paths are split at colons, so this one has none."""
    root = tmp_path_factory.mktemp("trees")
    run("cmake", "--install", BUILD, "--prefix", root / "first")
    return (root / "first").rename(root / "second")


def assert_uses_the_api(program):
    assert run(program).stdout == "refused\n"
    measure(program)
    assert Result().total("visits", leaf="phase") == 1


@pytest.mark.unsanitized
def test_pkg_config_finds_the_api_in_a_moved_tree(moved_plainly):
    env = {"PKG_CONFIG_PATH": f"{moved_plainly}/lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "tarry", "tarry-counters", env=env).stdout
    run("gcc", PROGRAMS / "installation/user/user.c", "-o", "user", *flags.split())
    assert_uses_the_api("./user")


@pytest.mark.unsanitized
def test_cmake_finds_the_api_in_a_moved_tree(moved_plainly):
    run("cmake", "-S", PROGRAMS / "installation/user", "-B", "b", f"-Dtarry_ROOT={moved_plainly}")
    run("cmake", "--build", "b")
    assert_uses_the_api("b/user")
