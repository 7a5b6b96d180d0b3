"""Makes and checks file names that are safe and distinct on Windows, macOS and Linux."""

import re

from anyascii import anyascii

from audio.records import Pulse
from checks.verdict import KeyEstimate

# Leaves room for a number, tempo, key and two folders inside Windows' 260-character paths.
SLUG_LETTERS = 40
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
STEM = re.compile(
    r"(?P<number>[0-9]{2,6})_[a-z0-9_]*?(_(?P<bpm>[0-9]{1,6})bpm)?"
    r"(_(?P<tonic>[A-G](sharp|b)?)(?P<mode>maj|min))?"
)
PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


def slug(text: str, fallback: str = "loop") -> str:
    """Returns lower-case ASCII words joined by `_`. Other scripts are transliterated, and emoji named."""
    words = re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", ""))
    name = "_".join(words)
    if len(name) > SLUG_LETTERS:
        name = name[: SLUG_LETTERS + 1].rsplit("_", 1)[0][:SLUG_LETTERS]
    return f"{name}_{fallback}" if WINDOWS_DEVICE.fullmatch(name) else name or fallback


def loop_stem(number: int, title: str, bpm: float | None, key: str | None) -> str:
    """Returns a name like `01_quiet_menu_80bpm_Cmaj`. The number keeps it distinct."""
    parts = [f"{number:02}", slug(title)]
    if bpm is not None:
        parts.append(f"{round(bpm)}bpm")
    if key is not None:
        tonic, mode = key.split()
        # Engines that load by URL take `#` for the start of a fragment.
        parts.append(tonic.replace("#", "sharp") + mode[:3])
    return "_".join(parts)


def plain_stem(stem: str) -> str:
    """Returns the name without its tempo and key."""
    return re.sub(r"(_[0-9]+bpm)?(_[A-G]\w+)?\Z", "", stem, count=1)


def stem_number(stem: str) -> int | None:
    """Returns the track's number, or None if the name is not one of ours."""
    found = STEM.fullmatch(stem)
    return int(found["number"]) if found else None


def stem_is_true(stem: str, pulse: Pulse | None, estimate: KeyEstimate | None) -> bool:
    """Whether it is one of our names, and the audio agrees with any tempo and key in it."""
    if not (found := STEM.fullmatch(stem)):
        return False
    if found["bpm"] and (pulse is None or round(pulse.bpm) != int(found["bpm"])):
        return False
    return not found["tonic"] or key_fits(
        f"{found['tonic'].replace('sharp', '#')} {found['mode']}or", estimate
    )


def key_fits(key: str, estimate: KeyEstimate | None) -> bool:
    """Whether the audio agrees with this key."""
    return as_measured(key, estimate) is not None


def as_measured(key: str, estimate: KeyEstimate | None) -> str | None:
    """Returns the estimate's spelling of a key that the audio agrees with: "Bb minor" for "A# minor"."""

    def sound(name: str) -> tuple[int, str]:
        tonic, mode = name.split()
        return (PITCH_CLASSES[tonic[0]] + tonic.count("#") - tonic.count("b")) % 12, mode

    return next((name for name in estimate.fitting if sound(name) == sound(key)), None) if estimate else None


def same_pulse(one: Pulse | None, other: Pulse | None) -> bool:
    """Whether the two would be named and listed alike."""
    if one is None or other is None:
        return one is other
    same_count = (one.beats, one.beats_per_bar) == (other.beats, other.beats_per_bar)
    return same_count and round(one.bpm) == round(other.bpm) and abs(one.bpm - other.bpm) < 0.1
