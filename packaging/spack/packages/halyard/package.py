"""Spack's recipe for Halyard. docs/installing.md says how to use it."""

from pathlib import Path
from typing import List

from spack.package import conflicts, depends_on, filter_compiler_wrappers, license, variant, version

try:
    from spack_repo.builtin.build_systems.autotools import AutotoolsPackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
except ImportError:  # Before Spack 1.0.
    from spack.build_systems.autotools import AutotoolsPackage
    from spack.build_systems.cuda import CudaPackage

SOURCE_TREE = Path(__file__).resolve().parents[4]


class Halyard(AutotoolsPackage, CudaPackage):  # type: ignore[misc]  # Spack has no types here.
    """An OpenSHMEM 1.6 runtime for CPUs and NVIDIA GPUs."""

    license("BSD-3-Clause")

    # The tarball of the release is taken from the current folder.
    url = (Path.cwd() / "halyard-0.2.0.tar.gz").as_uri()
    manual_download = True

    version("main", git=SOURCE_TREE.as_uri(), branch="main")
    version("0.2.0")

    variant("ucx", default=True, description="Run jobs on several nodes")
    variant(
        "libs",
        default="shared",
        values=("shared", "static"),
        multi=True,
        description="The kinds of library to build",
    )

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("autoconf@2.69:", type="build", when="@main")
    depends_on("automake@1.15:", type="build", when="@main")
    depends_on("libtool", type="build", when="@main")
    depends_on("pmix@4:")
    depends_on("hwloc@2:")
    depends_on("ucx@1.13:", when="+ucx")
    depends_on("cuda@12:", when="+cuda")

    for platform in ("darwin", "freebsd", "windows"):
        conflicts(f"platform={platform}", msg="Halyard runs on Linux only")

    # Spack's own compiler wrappers work only while it builds.
    filter_compiler_wrappers("oshcc", "oshc++", relative_root="bin")

    build_directory = "spack-build"

    def configure_args(self) -> List[str]:
        arguments = [
            "--disable-examples",
            f"--with-pmix={self.spec['pmix'].prefix}",
            f"--with-hwloc={self.spec['hwloc'].prefix}",
            *self.with_or_without("ucx", activation_value="prefix"),
            *self.with_or_without("cuda", activation_value="prefix"),
            *self.enable_or_disable("libs"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            arguments.append("--with-cuda-arch=" + ",".join(self.spec.variants["cuda_arch"].value))
        return arguments
