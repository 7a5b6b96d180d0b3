import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from audio.clip import Clip
from audio.containers import decode as decoding
from audio.containers import ogg, riff
from audio.containers.decode import decode
from audio.containers.wav import append_chunks, encode_wav, riff_chunk
from audio.records import Span
from audio.synth.render import synthesise_loop
from audio.synth.score import Piece
from support.errors import AudioError
from support.files import audio_files
from tests.packs import write_take

MUSIC = synthesise_loop(Piece("piano", 120), 2)
WAV = encode_wav(MUSIC)
FORMATS = {
    "u8.wav": "-c:a pcm_u8",
    "s24.wav": "-c:a pcm_s24le",
    "rf64.wav": "-rf64 always",
    "f32.wav": "-c:a pcm_f32le",
    "a.flac": "",
    "a.aiff": "",
    "a.ogg": "",
    "a.opus": "",
    "vbr.mp3": "-q:a 2",
    "cover.mp3": "-f lavfi -i color=s=64x64:d=0.04 -map 0 -map 1 -c:v png",
    "a.m4a": "-movflags +faststart",
    "alac.m4a": "-c:a alac",
}


@pytest.fixture(scope="module")
def saved(ffmpeg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, options in FORMATS.items():
        command = [ffmpeg, "-v", "error", "-i", "-", *options.split(), folder / name]
        subprocess.run(command, input=WAV, check=True)
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_frames(saved, name):
    recording = decode(saved / name)
    assert recording.clip.samples.shape == MUSIC.samples.shape
    assert (recording.clip.samples - MUSIC.samples).std() < 0.15 * MUSIC.samples.std()


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("share", [0.37, 0.9])
def test_a_truncated_file_is_refused(saved, name, share):
    data = (saved / name).read_bytes()
    with pytest.raises(AudioError, match=r"truncated|damaged"):
        decode(data[: int(share * len(data))])


@given(st.sampled_from(sorted(FORMATS)), st.integers(0, 1 << 30), st.sampled_from([100, 5000, None]))
def test_damage_is_an_audio_error_or_still_finite_audio(saved, name, seed, reach):
    data = np.frombuffer((saved / name).read_bytes(), np.uint8).copy()
    rng = np.random.default_rng(seed)
    data[rng.integers(0, reach or len(data), 8)] = rng.integers(0, 256, 8)
    try:
        assert np.isfinite(decode(data.tobytes()).clip.samples).all()
    except AudioError as error:
        assert "\n" not in str(error)


def test_a_wav_written_to_a_pipe_is_whole(ffmpeg):
    piped = subprocess.run([ffmpeg, "-i", "-", "-f", "wav", "-"], input=WAV, capture_output=True, check=True)
    assert decode(piped.stdout).clip.frames == MUSIC.frames


def test_tags_that_are_not_utf8_do_no_harm():
    info = riff_chunk(b"LIST", b"INFO" + riff_chunk(b"INAM", b"Caf\xe9\0"))
    assert decode(append_chunks(WAV, [info])).tags["title"].startswith("Caf")


def test_an_mp3_with_a_tag_or_junk_after_its_audio_is_whole(saved):
    for tail in (b"TAG" + b"x" * 125, b"APETAGEX" + bytes(900), bytes(3000)):
        assert decode((saved / "vbr.mp3").read_bytes() + tail).clip.frames == MUSIC.frames


def test_floats_above_full_scale_are_kept(tmp_path):
    path = write_take(tmp_path / "hot.wav", MUSIC.with_gain(6), subtype="FLOAT")
    assert np.array_equal(decode(path).clip.samples, MUSIC.with_gain(6).samples)


@pytest.mark.parametrize("channels", range(1, 9))
def test_channels_keep_their_order(tmp_path, channels):
    samples = MUSIC.samples[:1, :9600] * np.linspace(0.2, 1, channels, dtype=np.float32)[:, None]
    path = write_take(tmp_path / "many.wav", Clip(samples, 48_000), subtype="FLOAT")
    assert np.array_equal(decode(path).clip.samples, samples)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((1, 48_000)), "only silence"),
        (MUSIC.samples[:, :100], "too short"),
        (np.where(np.arange(MUSIC.frames) == 500, np.nan, MUSIC.samples), "NaN"),
        (np.where(np.arange(MUSIC.frames) == 500, np.inf, MUSIC.samples), "out of range"),
    ],
)
def test_unusable_audio_is_refused_with_its_cause(tmp_path, samples, cause):
    with pytest.raises(AudioError, match=cause):
        decode(write_take(tmp_path / "a.wav", Clip(samples, 48_000), subtype="FLOAT"))


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"my notes\n" * 99, "not audio"), (WAV[:44], "truncated")]
)
def test_what_is_not_audio_is_refused(data, cause):
    with pytest.raises(AudioError, match=cause):
        decode(data)


def test_a_playlist_is_never_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.wav").write_bytes(WAV)
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile real.wav\n")
    with pytest.raises(AudioError, match="not audio"):
        decode(tmp_path / "list.mp3")


@pytest.mark.parametrize("name", ["-dash.wav", "100%d.WAV", "夜 の 森.wav", "concat:a.wav", "wrong.mp3"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("Windows has no such names")
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(WAV)
    (path,) = audio_files(tmp_path.relative_to(tmp_path))
    assert decode(path).clip.frames == MUSIC.frames


def test_clutter_is_passed_over(tmp_path):
    for name in (".DS_Store", "._a.wav", "notes.txt", "b.wav.part", "a.wav"):
        (tmp_path / name).touch()
    (tmp_path / "folder.wav").mkdir()
    assert audio_files(tmp_path) == [tmp_path / "a.wav"]


@pytest.mark.parametrize("stated_frames", [None, 0, 1000])
def test_the_limit_holds_whatever_the_header_says(tmp_path, monkeypatch, stated_frames):
    soundfile.write(tmp_path / "a.flac", MUSIC.samples.T, MUSIC.rate)
    data = bytearray((tmp_path / "a.flac").read_bytes())
    if stated_frames is not None:
        data[22:26] = struct.pack(">I", stated_frames)
    assert decode(bytes(data)).clip.frames == MUSIC.frames
    monkeypatch.setattr(decoding, "MAX_SAMPLES", MUSIC.samples.size - 2)
    with pytest.raises(AudioError, match="too long"):
        decode(bytes(data))


def converted(ffmpeg, path, *options, given=WAV):
    subprocess.run([ffmpeg, "-v", "error", "-i", "-", *options, path], input=given, check=True)
    return path


@pytest.mark.parametrize("name", ["a.webm", "a.aac", "a.caf", "a.mka", "a.wma", "a.mp4"])
def test_other_containers_are_read_whole_or_refused(ffmpeg, tmp_path, name):
    video = ["-f", "lavfi", "-i", "color=s=64x64:d=5", "-movflags", "+faststart"] * (name == "a.mp4")
    path = converted(ffmpeg, tmp_path / name, *video)
    assert audio_files(tmp_path) == [path]
    assert decode(path).clip.seconds == pytest.approx(MUSIC.seconds, abs=0.06)
    with pytest.raises(AudioError, match=r"truncated|damaged"):
        decode(path.read_bytes()[: path.stat().st_size // 2])


def test_a_wav_behind_an_id3_tag_is_read():
    assert np.array_equal(
        decode(b"ID3\3\0\0\0\0\0\x20" + bytes(32) + WAV).clip.samples, decode(WAV).clip.samples
    )


def test_joined_mp3s_are_read(saved):
    assert decode((saved / "cover.mp3").read_bytes() * 2).clip.seconds == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize("change", ["-ac 1", "-ar 22050"])
def test_joined_mp3s_of_two_kinds_are_refused(ffmpeg, saved, tmp_path, change):
    first, second = saved / "vbr.mp3", tmp_path / "other.mp3"
    subprocess.run([ffmpeg, "-v", "error", "-i", first, *change.split(), second], check=True)
    with pytest.raises(AudioError, match="change part-way"):
        decode(first.read_bytes() + second.read_bytes())


def test_an_excerpt_copied_out_of_a_flac_is_read(ffmpeg, saved, tmp_path):
    excerpt = converted(
        ffmpeg, tmp_path / "a.flac", "-t", "2", "-c", "copy", given=(saved / "a.flac").read_bytes()
    )
    assert decode(excerpt).clip.seconds == pytest.approx(2, abs=0.1)


def test_an_ogg_may_end_in_an_empty_packet(saved):
    def sealed(page):
        page[22:26], crc = bytes(4), 0
        for byte in page:
            crc ^= byte << 24
            for _ in range(8):
                crc = crc << 1 ^ 0x104C11DB7 * (crc >> 31)
        return page[:22] + struct.pack("<I", crc) + page[26:]

    data = (saved / "a.ogg").read_bytes()
    last = bytearray(data[data.rindex(b"OggS") :])
    empty = last[:26] + b"\1\0"
    last[5], empty[18] = 0, empty[18] + 1
    assert decode(data[: -len(last)] + sealed(last) + sealed(empty)).clip.frames == MUSIC.frames


@pytest.mark.parametrize(
    ("tags", "points", "fault"),
    [
        ("LOOPSTART=100 LOOPLENGTH=9000", Span(100, 9100), ""),
        ("loop_start=100 loop_end=9100", Span(100, 9100), ""),
        ("LoopStart=0:00.5", Span(24_000, MUSIC.frames), ""),
        ("LOOPPOINT=100", Span(100, MUSIC.frames), ""),
        ("LOOPMS=500", Span(24_000, MUSIC.frames), ""),
        ("TITLE=loopstart", None, ""),
        (f"LOOPSTART=0 LOOPLENGTH={MUSIC.frames + 1}", None, "only"),
        ("LOOPSTART=0 LOOPLENGTH=176400", None, "44100 Hz"),
        ("LOOPSTART=9000 LOOPEND=100", None, "no loop"),
        ("LOOPSTART=soon", None, "not a count"),
    ],
)
def test_loop_points_in_tags(ffmpeg, tmp_path, tags, points, fault):
    options = [word for tag in tags.split() for word in ("-metadata", tag)]
    recording = decode(converted(ffmpeg, tmp_path / "a.flac", *options))
    assert (recording.loop_points, bool(recording.points_fault)) == (points, bool(fault))
    assert fault in recording.points_fault


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp3", "-write_xing 0"), ("a.m4a", "-movflags frag_keyframe+empty_moov")]
)
def test_lossy_audio_is_padded_unless_its_header_says_how_much(ffmpeg, saved, tmp_path, name, options):
    assert decode(converted(ffmpeg, tmp_path / name, *options.split())).padded
    assert not any(decode(saved / whole).padded for whole in ("vbr.mp3", "a.m4a", "alac.m4a"))


def test_an_ogg_may_repeat_its_headers(saved):
    first, headers, audio, *rest = ogg._pages((saved / "a.ogg").read_bytes())
    again = audio._replace(
        lacing=first.lacing + headers.lacing + audio.lacing[:1],
        body=first.body + headers.body + audio.body[: audio.lacing[0]],
        granule=0,
    )
    audio = audio._replace(lacing=audio.lacing[1:], body=audio.body[audio.lacing[0] :])
    data = b"".join(ogg._written(page, at) for at, page in enumerate([first, headers, again, audio, *rest]))
    assert np.array_equal(decode(data).clip.samples, decode(saved / "a.ogg").clip.samples)


def test_a_loop_that_plays_to_and_fro_is_named():
    smpl = struct.pack("<15I", *[0] * 7, 1, 0, 0, 1, 0, MUSIC.frames - 1, 0, 0)
    recording = decode(append_chunks(WAV, [riff_chunk(b"smpl", smpl)]))
    assert not recording.loop_points and "to and fro" in recording.points_fault


def test_new_points_replace_those_in_a_wavs_id3_tag():
    texts = (
        b"\0LOOP_START\x005",
        b"\0MOOD\0calm",
        b"\1" + "LoopEnd\0".encode("utf-16") + "99".encode("utf-16"),
    )
    frames = b"".join(b"TXXX" + struct.pack(">IH", len(text), 0) + text for text in texts)
    wav = append_chunks(WAV, [riff_chunk(b"id3 ", b"ID3\3\0\0\0\0\0" + bytes([len(frames)]) + frames)])
    assert decode(wav).tags.keys() == {"loop_start", "mood", "loopend"}
    tagged = decode(riff.with_points(wav, Span(100, 9100)))
    assert (tagged.loop_points, tagged.tags) == (Span(100, 9100), {"mood": "calm"})
