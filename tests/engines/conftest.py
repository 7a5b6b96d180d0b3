import pytest

from tests.engines.game_pack import make_game_pack


@pytest.fixture(scope="session")
def game_pack(tmp_path_factory):
    """A checked pack with every kind of track. Tests that change it copy it first."""
    return make_game_pack(tmp_path_factory.mktemp("game") / "pack")
