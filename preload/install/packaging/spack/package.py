# UNTRIED: this recipe has never been run through Spack.
#
# It is for Spack 1, and names no download. Put it in one of your package repositories, as
# packages/dramtally/package.py, and run "spack dev-build dramtally@0.1.0" in the unpacked release.

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import *


class Dramtally(AutotoolsPackage):
    """DRAM bandwidth and arithmetic intensity of unmodified MPI and OpenMP jobs."""

    manual_download = True

    license("BSD-3-Clause AND GPL-2.0-or-later")

    version("0.1.0")

    variant("sqlite", default=True, description="The ledger of jobs: dramtally acct")
    variant("libdw", default=True, description="The names of functions and OpenMP regions")
    variant("valgrind", default=True, description="The simulator's Valgrind engine")
    variant("zydis", default=False, when="target=x86_64:", description="The translator")

    requires("platform=linux")

    # One build serves every MPI, so none is a dependency.
    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2:")
    depends_on("jansson@2.11:")
    depends_on("libpfm4")
    depends_on("sqlite@3.26:", when="+sqlite")
    depends_on("elfutils", when="+libdw")
    depends_on("valgrind~mpi", when="+valgrind")
    # It must have been built as a shared library.
    depends_on("zydis@4", when="+zydis")

    def configure_args(self) -> list[str]:
        arguments = ["--without-cmocka"]
        for name in ("sqlite", "libdw", "valgrind", "zydis"):
            arguments += self.with_or_without(name)
        return arguments
