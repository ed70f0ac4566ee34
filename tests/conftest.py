import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of real data that the project cannot ship."""
    folder = os.environ.get("DARCNN_TEST_DATA")
    if not folder:
        pytest.skip("DARCNN_TEST_DATA is not set")
    return Path(folder).resolve()
