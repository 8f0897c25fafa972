"""What pip has installed works from the environment's prefix."""
import importlib.metadata
import inspect
import shutil
import sys
from pathlib import Path

import halyard

PREFIX = Path(sys.prefix).resolve()
EXAMPLES = PREFIX / "share/doc/halyard/examples"


def test_one_wheel_serves_every_python():
    assert "Tag: cp310-abi3-linux" in importlib.metadata.distribution("halyard-shmem").read_text(
        "WHEEL")
    assert importlib.metadata.requires("halyard-shmem") == ["numpy>=1.23"]


def test_the_module_loads_this_environments_library_and_no_framework(run, script):
    result = run(*script("""
    assert not {"torch", "mpi4py"} & set(sys.modules)
    print(*{line.split(None, 5)[5] for line in open("/proc/self/maps") if "libhalyard" in line})
    """))
    assert result.stdout.strip() == str(PREFIX / "lib/libhalyard.so.1")


def test_types_and_docstrings():
    folder = Path(halyard.__file__).parent
    assert (folder / "py.typed").exists() and (folder / "_core.pyi").exists()
    public = [getattr(halyard, name) for name in halyard.__all__]
    classes = [item for item in public if inspect.isclass(item)]
    methods = [getattr(item, name) for item in classes for name in vars(item) if name[0] != "_"]
    functions = [item for item in public + methods if inspect.isfunction(item)]
    assert len(functions) > 100
    assert [item for item in classes + functions if not item.__doc__] == []


def test_oshinfo_and_oshtest(run, tools):
    assert importlib.metadata.version("halyard-shmem") in run(tools / "oshinfo").stdout
    run(tools / "oshrun", "-n", 2, tools / "oshtest", "--time", 1)


def test_oshcc(run, tools, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    run("make", "ring", cwd=tmp_path, PATH=f"{tools}:/usr/bin:/bin")
    run(tools / "oshrun", "-n", 2, tmp_path / "ring")
    (tmp_path / "link").symlink_to(tools / "oshcxx")
    assert str(PREFIX / "include") in run(tmp_path / "link", "--showme:compile").stdout


def test_pkg_config(run, tools, tmp_path):
    run("sh", "-c", f'eval "cc ring.c $(pkg-config --cflags --libs halyard) -o {tmp_path}/ring"',
        cwd=EXAMPLES, PKG_CONFIG_PATH=str(PREFIX / "lib/pkgconfig"))
    run(tools / "oshrun", "-n", 2, tmp_path / "ring", LD_LIBRARY_PATH=str(PREFIX / "lib"))


def test_cmake(run, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(ring C)
        find_package(Halyard REQUIRED)
        add_executable(ring "{EXAMPLES}/ring.c")
        target_link_libraries(ring PRIVATE Halyard::shmem)
        add_custom_target(run COMMAND Halyard::oshrun -n 2 $<TARGET_FILE:ring>)
    """)
    run("cmake", ".", f"-DCMAKE_PREFIX_PATH={PREFIX}", cwd=tmp_path)
    run("cmake", "--build", ".", "--target", "run", cwd=tmp_path)
