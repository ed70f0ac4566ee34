import pytest


@pytest.fixture(scope="session")
def weights(trained):
    return trained / "epoch_2.pth"


@pytest.fixture(scope="session")
def photo(crowd):
    return crowd / "Images" / "val_00000.jpg"
