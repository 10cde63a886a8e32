import pytest

from emulator.raw_driver import RawDriver


@pytest.fixture
def driver():
    with RawDriver().context() as driver:
        yield driver
