"""Builds the wheel: what `make install` installs, for the environment's prefix, and the module."""
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import ExecError

SOURCE = Path(__file__).resolve().parent

# pip chooses the real prefix later. So files that name this one get a way to find their own.
PREFIX = "/nonexistent/halyard"
OWN_PREFIX = {
    "bin/osh[cC]*": """'"$(dirname "$(dirname "$(realpath "$0")")")"'/""",
    "lib/pkgconfig/*.pc": "${pcfiledir}/../../",
    "lib/cmake/Halyard/*.cmake": "${CMAKE_CURRENT_LIST_DIR}/../../../",
}


def read_version() -> str:
    versions: list[str] = re.findall(r"AC_INIT\(\[\w+\], \[(.+?)\]",
                                     (SOURCE / "configure.ac").read_text())
    return versions[0]


def run(*command: str | Path, folder: str | Path) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ExecError(f"{error}; see the output above, and docs/python.md for what the build "
                        "needs") from error


def install_library(stage: Path) -> Path:
    """Return the staged prefix."""
    if not (SOURCE / "configure").exists():
        run("autoreconf", "--install", folder=SOURCE)
    with tempfile.TemporaryDirectory() as build:
        run(SOURCE / "configure", "--disable-examples", "--disable-dependency-tracking",
            *shlex.split(os.environ.get("CONFIGURE_FLAGS", "")), f"--prefix={PREFIX}",
            f"--libdir={PREFIX}/lib", folder=build)
        run("make", f"-j{len(os.sched_getaffinity(0))}", "install-strip", f"DESTDIR={stage}",
            folder=build)
    return Path(f"{stage}{PREFIX}")


def make_relocatable(prefix: Path) -> None:
    for pattern, own_prefix in OWN_PREFIX.items():
        for file in prefix.glob(pattern):
            text = re.sub(f"{PREFIX}(/|$)", own_prefix, file.read_text(), flags=re.MULTILINE)
            file.write_text(text)
    examples = prefix / "share/doc/halyard/examples/Makefile"
    examples.write_text(examples.read_text().replace(f"{PREFIX}/bin/", ""))

    # A wheel has no links, and two copies of the library could both be loaded.
    link = prefix / "lib/libhalyard.so"
    library = link.resolve()
    soname = library.with_name(".".join(library.name.split(".")[:3]))
    library.replace(soname)
    link.unlink()
    link.write_text(f"INPUT({soname.name})\n")
    for archive in prefix.glob("lib/*.la"):
        archive.unlink()


class BuildWithLibrary(build_ext):
    def run(self) -> None:
        if self.editable_mode or self.inplace:
            raise ExecError("the module finds the library only where pip installs both; "
                            "install without --editable")
        # The folder must last until the wheel has been packed.
        self.stage = tempfile.TemporaryDirectory()
        prefix = install_library(Path(self.stage.name))
        make_relocatable(prefix)
        self.distribution.data_files = [(str(file.parent.relative_to(prefix)), [str(file)])
                                        for file in sorted(prefix.rglob("*")) if file.is_file()]
        self.extensions[0].include_dirs = [str(prefix / "include")]
        self.extensions[0].library_dirs = [str(prefix / "lib")]
        self.force = True
        super().run()


setup(
    version=read_version(),
    cmdclass={"build_ext": BuildWithLibrary},
    ext_modules=[Extension(
        "halyard._core",
        sorted(str(file.relative_to(SOURCE)) for file in SOURCE.glob("python/src/*.c")),
        libraries=["halyard"],
        extra_compile_args=["-std=c11", "-Wall", "-Wextra", "-Wshadow", "-fvisibility=hidden"],
        # The module is in PREFIX/lib/pythonX.Y/site-packages/halyard.
        extra_link_args=["-Wl,-rpath,$ORIGIN/../../../../lib"],
        py_limited_api=True,
    )],
    # build/ is quickstart's.
    options={"build": {"build_base": "build-python"}, "bdist_wheel": {"py_limited_api": "cp310"}},
)
