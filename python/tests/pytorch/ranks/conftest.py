"""Every rank of a job runs these tests, on tensors of the device that TEST_DEVICE names."""
import os
import types

import pytest
import torch
import torch.distributed as dist

import halyard.torch  # noqa: F401

DEVICE = os.environ.get("TEST_DEVICE", "cpu")


def pytest_configure(config):
    # PyTorch renames its calls between releases, and these tests use the names that all have.
    for category in "FutureWarning", "DeprecationWarning":
        config.addinivalue_line("filterwarnings", f"ignore::{category}")


def pytest_sessionstart():
    torch.set_num_threads(1)
    if DEVICE == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    dist.init_process_group("halyard")


def pytest_sessionfinish(exitstatus):
    # After a failure the ranks are out of step, and the exit status ends the job.
    if exitstatus == 0:
        dist.destroy_process_group()
        assert not halyard.is_initialized()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and DEVICE != "cuda":
        pytest.skip("it needs a GPU")


@pytest.fixture(autouse=True)
def job():
    me, n = dist.get_rank(), dist.get_world_size()
    dist.barrier()

    def data(rank, count=6, dtype=torch.float32):
        return (torch.arange(count, device=DEVICE) * (rank + 1) % 5 + rank).to(dtype)
    return types.SimpleNamespace(me=me, n=n, left=(me - 1) % n, right=(me + 1) % n, device=DEVICE,
                                 data=data)
