from itertools import count

import pytest

from tests.fake_comfy.server import FakeComfy
from tests.pipeline.generate.driving import write_pack


@pytest.fixture
def start_fake(tmp_path):
    fakes, numbers = [], count()

    def start(**options):
        fakes.append(FakeComfy(tmp_path / f"output{next(numbers)}", **options))
        return fakes[-1]

    yield start
    for fake in fakes:
        fake.close()


@pytest.fixture
def fake(start_fake):
    return start_fake()


@pytest.fixture
def pack(tmp_path):
    """Two tracks, `folk` and `jazz`, of two short takes each."""
    return write_pack(tmp_path / "pack")
