"""Jobs of PyTorch programs: those that run the tests of ranks/, and ways to start and to fail."""
import re
import sys
import textwrap
from pathlib import Path

import pytest

gpu, long = pytest.mark.gpu, pytest.mark.long
DEVICES = ["cpu", pytest.param("cuda", marks=gpu)]
SOURCE = Path(__file__).parents[3]


@pytest.fixture
def launch(run, tools):
    def start(launcher, ranks, *arguments, **keywords):
        command = {
            "oshrun": [tools / "oshrun", "-n", ranks, sys.executable],
            "torchrun": [sys.executable, "-m", "torch.distributed.run", "--standalone",
                         "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"],
        }[launcher]
        return run(*command, *arguments, OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo", **keywords)
    return start


@pytest.fixture
def program(script):
    return lambda text: script("import os, time, torch, torch.distributed as dist, halyard.torch\n"
                               + textwrap.dedent(text))[1]


@pytest.fixture
def run_ranks(launch):
    """Returns the hashes of the training's losses."""
    def start(launcher, ranks, device, file="", **variables):
        output = launch(launcher, ranks, "-m", "pytest", "-xqs", "-p", "no:cacheprovider",
                        Path(__file__).parent / "ranks" / file, TEST_DEVICE=device,
                        **variables).stdout
        assert len(re.findall(r"\d+ passed", output)) == ranks, output
        hashes = re.findall(r"with_\w+: \w{64}", output)
        assert len(hashes) == 3
        return hashes
    return start


@pytest.mark.parametrize("device", DEVICES)
def test_two_ranks_repeat_their_bits(run_ranks, device):
    assert run_ranks("oshrun", 2, device) == run_ranks("torchrun", 2, device, "test_training.py")


@long
@pytest.mark.parametrize("device", DEVICES)
def test_four_ranks_repeat_their_bits(run_ranks, device):
    assert run_ranks("oshrun", 4, device) == run_ranks("oshrun", 4, device, "test_training.py")


@long
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("ranks, variables", [
    (1, {}), (3, {"HALYARD_CHECK": "on"}), (4, {"HALYARD_PES_PER_NODE": "2"}),
], ids=["alone", "checked", "two nodes"])
def test_other_jobs(run_ranks, device, ranks, variables):
    run_ranks("oshrun", ranks, device, **variables)


def test_ways_to_start(launch, program):
    result = launch("torchrun", 3, program("""
    me = int(os.environ["RANK"])

    def total(group=None):
        x = torch.tensor([me + 1])
        dist.all_reduce(x, group=group)
        return x.item()

    for _ in range(2):
        halyard.init()
        assert (halyard.my_pe(), halyard.n_pes()) == (me, 3)
        dist.init_process_group("halyard")
        assert total() == 6 and dist.get_backend() == dist.group.WORLD.name() == "halyard"
        dist.destroy_process_group()
        halyard.finalize()

    dist.init_process_group("gloo")
    pair = dist.new_group([1, 2], backend="halyard")
    assert me == 0 or (total(pair), halyard.n_pes()) == (5, 2)
    try:
        dist.new_group(backend="halyard")
    except RuntimeError as error:
        sys.stdout.write(f"{error}\\n")
    dist.destroy_process_group(pair)
    assert total(dist.new_group(backend="halyard")) == 6
    """))
    assert result.stdout.count("first make a group of all ranks") == 3


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("other", [
    "dist.barrier()", pytest.param("dist.broadcast(x, 0)", marks=long),
    pytest.param("dist.all_reduce(x[1:])", marks=long)])
def test_different_collectives_end_the_job(launch, program, device, other):
    result = launch("oshrun", 2, program(f"""
    dist.init_process_group("halyard")
    x = torch.ones(4, device="{device}")
    dist.all_reduce(x)
    dist.all_reduce(x) if dist.get_rank() == 0 else {other}
    # A kernel that finds the mistake exits, and a thread ends the job a moment later.
    time.sleep(5)
    print("survived")
    """), status=1)
    assert re.search(r"halyard: PE \d: .*same (order|collective|arguments)", result.stderr)
    assert "survived" not in result.stdout


@gpu
def test_cpu_against_cuda_tensors_ends_the_job(launch, program):
    result = launch("oshrun", 3, program("""
    halyard.torch._watchdog.INTERVAL_SECONDS = 0.2
    dist.init_process_group("halyard")
    me, x = dist.get_rank(), torch.ones(4, device="cuda")
    dist.all_reduce(x)

    # Neither a refused call nor a slow rank is that mistake.
    if me == 1:
        try:
            dist.all_reduce(x.cpu(), dist.ReduceOp.BAND)
        except TypeError:
            time.sleep(1)
    dist.all_reduce(x)
    print(x.tolist())
    dist.barrier()

    dist.broadcast(x if me == 0 else x.cpu(), 0)
    x.tolist()
    """), status=1)
    assert result.stdout == "[9.0, 9.0, 9.0, 9.0]\n" * 3
    assert "PE 2 has passed CPU tensors to a collective, and PE 0 CUDA tensors" in result.stderr


def test_watchdog_bears_a_slow_rank_and_ends_before_exit_handlers(launch, program):
    result = launch("oshrun", 2, program("""
    import atexit
    halyard.torch._watchdog.INTERVAL_SECONDS = 0.05
    dist.init_process_group("halyard")
    atexit.register(dist.destroy_process_group)
    job = dist.group.WORLD._job
    if job.device is None:
        job.watchdog.start()
    time.sleep(0.5 * dist.get_rank())
    x = torch.ones(1)
    dist.all_reduce(x)
    print(x.item())
    """))
    assert (result.stdout, result.stderr) == ("2.0\n2.0\n", "")


@pytest.mark.parametrize("device", DEVICES)
def test_wrong_output_splits_end_the_job(launch, program, device):
    result = launch("oshrun", 2, program(f"""
    dist.init_process_group("halyard")
    x = torch.ones(4, device="{device}")
    dist.all_to_all_single(torch.empty_like(x), x, [1, 3] if dist.get_rank() else [2, 2], [2, 2])
    x.tolist()
    dist.barrier()
    print("survived")
    """), status=1)
    assert re.search("PE 1: all_to_all_single: the ranks have sent .*; pass sizes", result.stderr)
    assert "survived" not in result.stdout


def test_exception_shows_its_traceback(launch, program):
    result = launch("oshrun", 2, program("""
    dist.init_process_group("halyard")
    dist.all_reduce(torch.ones(1 // dist.get_rank()))
    """), status=1)
    assert "Traceback" in result.stderr and "\nZeroDivisionError: " in result.stderr


@gpu
@pytest.mark.parametrize("options", ["", "device_id=0"])
def test_gpu_without_mps(launch, program, tmp_path, options):
    result = launch("torchrun", 3, program(f"""
    dist.init_process_group("halyard", {options})
    pair = dist.new_group([0, 1])
    if dist.get_rank() < 2:
        x = torch.ones(4, device="cuda:0")
        dist.all_reduce(x, group=pair)
        assert x.tolist() == [2] * 4
    dist.barrier()
    dist.destroy_process_group()
    """), CUDA_MPS_PIPE_DIRECTORY=str(tmp_path))
    assert result.stderr.count("run nvidia-cuda-mps-control -d") == 1


@gpu
def test_torchrun_ranks_share_the_connections(run, monkeypatch):
    if len(list(Path("/dev").glob("nvidia[0-9]*"))) != 1:
        pytest.skip("it needs a machine with one GPU")
    monkeypatch.delenv("CUDA_DEVICE_MAX_CONNECTIONS", raising=False)
    text = "import halyard, os; os.system('printenv CUDA_DEVICE_MAX_CONNECTIONS')"
    assert run(sys.executable, "-c", text, LOCAL_WORLD_SIZE="4").stdout == "8\n"
