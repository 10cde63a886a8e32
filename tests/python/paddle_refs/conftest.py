import pytest


@pytest.fixture(scope="session")
def paddle():
    """The package, imported late so that the tests can be collected without it."""
    import paddle

    paddle.set_device("cpu")
    return paddle
