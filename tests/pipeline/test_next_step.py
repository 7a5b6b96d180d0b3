"""What `status` says to do next, and how it counts tracks that are not checked yet."""

import shutil

from tests.packs import run, run_json, settle


def test_both_ends_of_the_road_are_named_and_a_first_release_is_a_draft(checked):
    config = checked / "pack.toml"
    licensed = config.read_text().replace('id = "cave"', 'id = "empty"')
    config.write_text(licensed.replace("license", "# license"))
    printed = run("status", checked).stdout
    assert f"For your own game: loopkiln export {checked} DIR" in printed
    assert "Next: to publish it, choose a licence" in printed
    config.write_text(licensed)
    assert run_json("status", checked)[1]["next"] == f"loopkiln release {checked} --draft --partial"
    (checked / "release/draft").mkdir(parents=True)
    assert run_json("status", checked)[1]["next"] == f"loopkiln release {checked} --partial"


def test_a_track_with_an_unchecked_take_is_not_counted_as_failed(checked):
    settle(shutil.copy(checked / "takes/cave/talking.wav", checked / "takes/town/new.wav"))
    printed = run("status", checked).stdout
    assert "1 of 2 tracks with a passing loop so far, and 1 with takes still to check." in printed
    assert f"Next: loopkiln check {checked}" in printed
