import types

import pytest

import halyard


def pytest_sessionstart():
    halyard.init()


def pytest_sessionfinish(exitstatus):
    # After a failure the PEs are out of step, and the exit status ends the job.
    if exitstatus == 0:
        halyard.finalize()


@pytest.fixture(autouse=True)
def pes():
    me, n = halyard.my_pe(), halyard.n_pes()
    halyard.barrier_all()
    return types.SimpleNamespace(me=me, n=n, left=(me - 1) % n, right=(me + 1) % n)


class OnlyDLPack:
    """An array without the buffer protocol."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture
def only_dlpack():
    return OnlyDLPack
