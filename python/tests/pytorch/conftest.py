import pytest
import torch


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked long")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU")
    config.addinivalue_line("markers", "long: runs only with --long")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU on this machine")
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("it runs only with --long")
