"""tarry for Spack, built from the checkout that holds this file."""

import pathlib

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Tarry(CMakePackage):
    """Tells why a parallel program is slow: where time goes, who waits for whom, and why."""

    git = pathlib.Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("analysis", default=True, description="Build the reading verbs as well")
    variant("counters", default=True, description="Know PAPI's presets and native events")
    variant("cuda", default=False, description="Measure CUDA")
    variant("java", default=False, description="Measure Java")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("protobuf", type="build", when="+analysis")
    depends_on("cuda", type="build", when="+cuda")
    depends_on("java@8:", type="build", when="+java")
    depends_on("papi", when="+analysis+counters")
    depends_on("libpfm4", when="+analysis+counters")
    for library in (
        "capstone@4:",
        "elfutils+debuginfod",
        "hwloc",
        "jansson",
        "libarchive",
        "libdeflate",
        "libedit",
        "libiberty+pic",
        "libmicrohttpd",
        "libxml2",
        "otf2@3:",
        "protobuf-c",
        "sqlite",
        "xxhash",
        "zstd",
        "zydis@4:",
    ):
        depends_on(library, when="+analysis")

    def cmake_args(self) -> list[str]:
        return [self.define("TARRY_MEASURE_ONLY", self.spec.satisfies("~analysis"))]
