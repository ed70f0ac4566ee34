import os
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

from mmdet_darcnn.synthetic import write_dataset

# On tensors this small, a second thread only waits for the first.
os.environ.setdefault("OMP_NUM_THREADS", "1")
import_module("mmdet_darcnn.register")  # only now, since torch reads the variable as it loads

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of real data that the project cannot ship."""
    folder = os.environ.get("DARCNN_TEST_DATA")
    if not folder:
        pytest.skip("DARCNN_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """A generated data set of 8 training and 5 validation images."""
    root = tmp_path_factory.mktemp("crowd")
    write_dataset(root, train=8, val=5, size=(128, 96), people=4, seed=1)
    return root


@pytest.fixture(scope="session")
def trained(crowd, tmp_path_factory):
    """The work folder of two epochs on `crowd`."""
    from mmdet_darcnn.engine import jobs
    from tests.tiny import tiny_config

    folder = tmp_path_factory.mktemp("trained")
    jobs.train(tiny_config(crowd, folder))
    return folder
