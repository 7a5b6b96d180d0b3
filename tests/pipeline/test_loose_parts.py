"""The parts, steering and delivery of `cut`, and `tag` and `extend`, through the command line."""

import subprocess

import numpy as np
import pytest
import soundfile

from audio.clip import Clip
from audio.containers import flac, ogg
from audio.containers.decode import decode
from audio.records import Span
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from delivery.formats import FORMATS
from tests.packs import SHORT_LOOPS, run, run_json, take_clip, write_take

RATE = 24_000


def cut(*words):
    return run_json("cut", *SHORT_LOOPS, "--jobs", 1, *words)


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path, clip = tmp_path_factory.mktemp("take") / "a.flac", take_clip()
    with soundfile.SoundFile(path, "w", clip.rate, clip.channels) as file:
        file.title, file.artist, file.license = "Rain", "Ash", "CC0"
        file.write(clip.samples.T)
    return path


@pytest.fixture(scope="module")
def album():
    """An intro, a loop twice and a fade, and the loop's length."""
    intro, loop = (
        synthesise_loop(Piece(*piece), 8, RATE).samples for piece in (("folk", 100), ("battle", 150))
    )
    fade = loop[:, : 4 * RATE] * np.linspace(1, 0, 4 * RATE, dtype=np.float32)
    return Clip(0.7 * np.concatenate([intro[:, : 3 * RATE], loop, loop, fade], axis=1), RATE), loop.shape[1]


def test_an_intro_opens_as_the_take_does_and_keeps_its_tags(take, tmp_path):
    status, (entry,) = cut(
        take, "--out", tmp_path, "--intro", "--lufs", "keep", "--format", "flac", "--bits", 24
    )
    made, start = decode(tmp_path / "a.flac"), entry["cut"]["start_frame"]
    assert (status, [path.name for path in tmp_path.iterdir()]) == (0, ["a.flac"])
    assert made.loop_points == Span(start, entry["cut"]["end_frame"])
    assert np.array_equal(made.clip.samples[:, : start + RATE], decode(take).clip.samples[:, : start + RATE])
    assert [made.tags[name] for name in ("title", "artist", "license")] == ["Rain", "Ash", "CC0"]
    assert entry["checks"]["way_in"]["status"] == "pass"


def test_split_parts_for_godot(take, tmp_path):
    status, (entry,) = cut(take, "--out", tmp_path, "--split", "--godot", "--rate", 32_000, "--lufs", -20)
    names = ["a_ending.ogg", "a_intro.ogg", "a_loop.ogg", "a_loop.ogg.import"]
    assert (status, sorted(path.name for path in tmp_path.iterdir())) == (0, names)
    assert (entry["rate"], round(entry["lufs"])) == (32_000, -20)
    _, (entry,) = cut(take, "--out", tmp_path, "--split", "--godot", "--start", 0.3, "--exact")
    assert "There is no intro" in entry["notes"][-1]
    assert not (tmp_path / "a_intro.ogg").exists(), "it would not join the new loop"


def test_steered_alternatives_are_distinct_and_scored_in_words(take, tmp_path):
    result = run("cut", take, "--out", tmp_path, "--bars", 8, "--alternatives", 2)
    assert (
        result.stdout.count("8 bars")
        == result.stdout.count(", wrap 0.") + result.stdout.count(", wrap 1.")
        == 2
    )
    assert not np.array_equal(*(decode(tmp_path / name).clip.samples for name in ("a.wav", "a_alt2.wav")))
    _, (entry,) = run_json("cut", take, "--out", tmp_path, "--start", 5, "--end", 17.5, "--exact")
    assert (entry["cut"]["start_frame"], entry["frames"]) == (5 * RATE, 12.5 * RATE)


def test_force_replaces_anything_but_a_take_and_keeps_godots_id(take, tmp_path):
    (tmp_path / "a.ogg").write_text("theirs")
    (sidecar := tmp_path / "a.ogg.import").write_text('[remap]\nuid="uid://abc"\n[params]\nloop=false\n')
    assert cut(take, "--out", tmp_path, "--format", "ogg", "--force")[1][0]["file"] == str(tmp_path / "a.ogg")
    assert '"uid://abc"\n[params]\n\nloop=true' in sidecar.read_text()
    (own := tmp_path / "a.flac").write_bytes(take.read_bytes())
    assert cut(own, "--out", tmp_path, "--format", "flac", "--force")[1][0]["file"].endswith("a_2.flac")


def test_subfolders_are_mirrored_at_even_levels_and_results_are_not_cut_again(tmp_path):
    peaky = take_clip(seed=1)
    peaky.samples[:, ::RATE] = 3
    write_take(tmp_path / "a" / "x.wav", Clip(peaky.samples / 4, RATE))
    write_take(tmp_path / "b" / "x.wav")
    write_take(tmp_path / "out" / "earlier.wav")
    _, entries = cut(tmp_path, "--out", tmp_path / "out", "--even-levels")
    assert [entry["file"] for entry in entries] == [str(tmp_path / "out" / name / "x.wav") for name in "ab"]
    assert entries[0]["lufs"] == pytest.approx(entries[1]["lufs"], abs=0.05)
    assert entries[1]["lufs"] < -16


def test_a_stinger_has_no_loop_points(tmp_path):
    take = write_take(tmp_path / "win.wav", Clip(take_clip().samples[:, -4 * RATE :], RATE))
    result = run("cut", take, "--out", tmp_path / "out", "--kind", "stinger")
    assert (result.exit_code, "a stinger of" in result.stdout) == (0, True)
    assert decode(tmp_path / "out" / "win.wav").loop_points is None


@pytest.mark.parametrize(
    "options",
    [
        "--lufs loud",
        "--lufs 3",
        "--lufs nan",
        "--lufs keep --even-levels",
        "--rate 44",
        "--bits 32",
        "--bits 24 --godot",
        "--format mp3",
        "--format wav --ogg-quality 3",
        "--ogg-quality 11",
        "--start 9 --end 4",
        "--exact",
        "--alternatives 0",
        "--kind stinger --intro",
    ],
)
def test_a_bad_setting_gets_one_line_before_any_work(take, tmp_path, options):
    result = run("cut", take, "--out", tmp_path / "out", *options.split())
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", FORMATS)
def test_tag_changes_nothing_but_the_points(album, format, tmp_path, ffmpeg):
    (clip, frames), row, path = album, FORMATS[format], tmp_path / f"a.{format}"
    theirs = [b"X=" + b"y" * 50, b"ARTIST=One", b"ARTIST=Two", b"LOOP_END=5", b"COVER=" + b"z" * 140_000]
    data, edit = row.encode([clip], 0, 16 if row.is_lossless else 6), {"ogg": ogg, "flac": flac}.get(format)
    path.write_bytes(edit.with_comments(data, lambda _: theirs) if edit else data + b"note\4\0\0\0mine")
    status, (entry,) = run_json("tag", path, "--out", tmp_path / "out")
    copy = tmp_path / "out" / path.name
    assert (status, decode(copy).loop_points) == (0, Span(**entry["loop"]))
    assert decode(copy).loop_points.frames == frames
    assert np.array_equal(soundfile.read(copy)[0], soundfile.read(path)[0])
    assert not subprocess.run(
        [ffmpeg, "-v", "error", "-i", copy, "-f", "null", "-"], capture_output=True
    ).stderr
    if edit:
        found = []
        edit.with_comments(copy.read_bytes(), lambda comments: found.extend(comments) or comments)
        assert found[2:] == [b"LOOPED=1", *theirs[:3], theirs[4]]
    else:
        assert b"note\4\0\0\0mine" in copy.read_bytes()


def test_tag_refuses_points_that_would_click(tmp_path):
    take = write_take(tmp_path / "a.wav", synthesise_loop(Piece("ambient", 80), 8, RATE))
    result = run("tag", take, "--out", tmp_path / "out", "--start", 1.234, "--end", 13.777, "--exact")
    assert (result.exit_code, "cut --intro" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_extend_is_the_album_version_with_more_repeats(album, tmp_path):
    clip, frames = album
    source, output = write_take(tmp_path / "a.wav", clip), tmp_path / "long.flac"
    status, made = run_json("extend", source, "--minutes", 1, "--out", output, "--bits", 24)
    heard, own = decode(output).clip, decode(source).clip.with_gain(made["gain_db"]).samples
    assert (status, made["fade_s"]) == (0, None)
    assert 60 <= heard.seconds < 60 + frames / RATE
    rounds = np.tile(own[:, 3 * RATE : 3 * RATE + frames], 4)
    assert (
        np.abs(heard.samples[:, : 3 * RATE + 4 * frames] - np.hstack([own[:, : 3 * RATE], rounds])).max()
        < 1e-3
    )
    assert np.abs(heard.samples[:, -RATE // 10 :]).max() < 0.03

    assert run("extend", source, "--minutes", 0.5, "--fade", 2, "--out", output).exit_code == 0
    assert (faded := decode(output).clip).frames == 30 * RATE
    assert np.abs(faded.samples[:, -100:]).max() < 1e-3
    output.write_text("theirs")
    for target in (output, source):
        assert run("extend", source, "--minutes", 1, "--out", target).exit_code == 2
    assert output.read_text() == "theirs"


def test_a_long_ogg_is_the_same_every_time_and_is_checked_at_its_own_level(album, tmp_path):
    path, options = write_take(tmp_path / "a.flac", album[0]), ["--minutes", 0.5, "--lufs", -38]
    reports = [run_json("extend", path, *options, "--out", tmp_path / name) for name in ("b.ogg", "c.ogg")]
    assert (tmp_path / "b.ogg").read_bytes() == (tmp_path / "c.ogg").read_bytes()
    (status, report), written = reports[0], decode(tmp_path / "b.ogg").clip
    loop = written.samples[:, report["cut"]["start_frame"] : report["cut"]["end_frame"]]
    assert status == 0
    assert report["checks"]["rms"]["value"] == pytest.approx(10 * np.log10(np.mean(loop**2)), abs=0.05)
    assert report["checks"]["rms"]["value"] < -35


def test_stored_points_that_fail_are_followed_by_extend_and_reported_by_tag(album, tmp_path):
    (clip, frames), path = album, write_take(tmp_path / "a.flac", album[0])
    points = Span(3 * RATE, 3 * RATE + frames - RATE // 10)
    path.write_bytes(FORMATS["flac"].with_points(path.read_bytes(), points))
    status, report = run_json("extend", path, "--minutes", 0.5, "--out", tmp_path)
    assert Span(report["cut"]["start_frame"], report["cut"]["end_frame"]) == points
    assert (status, report["checks"]["wrap_beat"]["status"]) == (1, "fail")
    result = run("tag", path, "--out", tmp_path / "tagged", "--jobs", 1)
    assert f"LOOPSTART={points.start_frame} LOOPLENGTH={points.frames} were replaced" in result.stdout
    assert decode(tmp_path / "tagged" / "a.flac").loop_points.frames == frames < clip.frames


def test_a_new_cut_removes_the_parts_of_the_old_one_and_nothing_else(take, tmp_path):
    cut(take, "--out", tmp_path, "--ending", "--alternatives", 2)
    write_take(tmp_path / "a_intro.wav")
    cut(take, "--out", tmp_path, "--start", 5)
    names = ["a.wav", "a_alt2.wav", "a_alt2_ending.wav", "a_intro.wav"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names


@pytest.mark.parametrize("command", ["cut", "tag"])
def test_files_that_are_written_beside_their_takes_are_not_taken_for_takes(album, command, tmp_path):
    write_take(tmp_path / "a.wav", album[0])
    for _ in range(2):
        assert run(command, tmp_path, "--out", tmp_path, "--jobs", 1).exit_code == 0
        assert sorted(path.name for path in tmp_path.iterdir()) == ["a.wav", "a_2.wav"]
