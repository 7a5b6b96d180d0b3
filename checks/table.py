"""The table of every check and every limit. A new check is its function, and its row and limit here."""

import math
from dataclasses import asdict, dataclass
from typing import Literal


@dataclass(frozen=True)
class CheckSpec:
    """What is known of a check before it runs.

    A fault is what a player would hear as broken, and a rule is a limit on delivery.
    """

    kind: Literal["fault", "rule"]
    words: str  # They follow "checked for".
    function: str | None = None  # In `checks`, and called with a Playback and the Limits.
    # "whole" is a loop or a stinger, "any" also a part such as an intro, and "intro" a loop that has one.
    applies_to: Literal["loop", "whole", "any", "intro"] = "loop"
    mendable: bool = True  # Another cut of the same take may pass.
    drifts: bool = False  # A narrow pass might not survive resampling and Vorbis.
    tolerance: float | None = None  # How far a value with a fixed definition may move between machines.
    shows: str = ""  # What its value is, where `words` leave that in doubt.

    @property
    def in_file(self) -> bool:
        """Whether the finished audio is all that it needs: no take, and no voice model."""
        return self.function is not None


CHECKS = {
    "length": CheckSpec(
        "rule", "whole bars", "rules.length:whole_bars", shows="how far it is from whole bars"
    ),
    "silence": CheckSpec(
        "rule", "silence", "rules.levels:silence", shows="the share of it that is silent", tolerance=0.005
    ),
    "peak": CheckSpec("rule", "peak level", "rules.levels:peak", "any", tolerance=0.02),
    "clipping": CheckSpec(
        "rule", "clipping", "rules.levels:clipping", "any", shows="the longest run at full scale"
    ),
    "rms": CheckSpec("rule", "overall level", "rules.levels:rms", "whole", mendable=False, tolerance=0.02),
    "dc_offset": CheckSpec(
        "rule", "DC offset", "rules.levels:dc_offset", "any", mendable=False, tolerance=0.001
    ),
    "edge_levels": CheckSpec(
        "rule",
        "matching levels at both ends",
        "rules.levels:edge_levels",
        shows="the step in level from end to start",
        drifts=True,
        tolerance=0.02,
    ),
    "seam_jump": CheckSpec(
        "rule", "a step at the wrap", "rules.levels:seam_jump", drifts=True, tolerance=0.001
    ),
    "wrap_beat": CheckSpec(
        "fault", "a slip of the beat at the wrap", "wrap.continuity:wrap_beat", drifts=True
    ),
    "wrap_click": CheckSpec("fault", "a click at the wrap", "wrap.click:wrap_click"),
    "wrap_timbre": CheckSpec(
        "fault", "a jump in timbre at the wrap", "wrap.continuity:wrap_timbre", drifts=True
    ),
    "wrap_harmony": CheckSpec(
        "fault", "a jump in harmony at the wrap", "wrap.continuity:wrap_harmony", drifts=True
    ),
    "wrap_gap": CheckSpec("fault", "a gap or a fade at the wrap", "wrap.gap:wrap_gap"),
    "way_in": CheckSpec("fault", "a click on the way into the loop", "wrap.click:way_in", "intro"),
    "dropout": CheckSpec("fault", "dropouts", "damage.verdicts:dropout", "any"),
    "ending_inside": CheckSpec("fault", "an ending inside the loop", "damage.verdicts:ending_inside"),
    "noise_burst": CheckSpec("fault", "bursts of noise", "damage.verdicts:noise_burst", "any"),
    "flat_tops": CheckSpec("fault", "peaks clipped at any level", "damage.verdicts:flat_tops", "any"),
    "dead_channel": CheckSpec(
        "fault",
        "a dead channel",
        "damage.channels:dead_channel",
        "whole",
        shows="how far one channel is under the other",
        mendable=False,
    ),
    "mono_loss": CheckSpec(
        "fault",
        "sound that vanishes in mono",
        "damage.channels:mono_loss",
        "whole",
        shows="how much quieter it is in mono",
        mendable=False,
    ),
    "no_music": CheckSpec(
        "fault",
        "noise or a bare tone in place of music",
        "damage.content:no_music",
        "whole",
        shows="how much the sound changes; noise or a tone stays under the limit",
        mendable=False,
    ),
    "loop_points": CheckSpec(
        "fault", "loop points that cannot be followed", shows="its loop points can be followed"
    ),
    "padding": CheckSpec("fault", "an encoder's padding"),
    "way_out": CheckSpec("fault", "a click on the way into the ending"),
    "parts": CheckSpec("fault", "faults in the files beside the loop"),
    "wrap_match": CheckSpec("fault", "a wrap between unlike places in the take"),
    "source_clipping": CheckSpec("fault", "clipping in the original take", mendable=False),
    "voice": CheckSpec("rule", "voices"),
    "part_voice": CheckSpec("rule", "voices in the intro or ending"),
}


@dataclass(frozen=True)
class Limits:
    """The limits that checks apply. Each is a field of `[checks]` in pack.toml."""

    length_tolerance_s: float = 0.05
    silence_share: float = 0.1
    silence_dbfs: float = -50.0
    peak_dbfs: float = -0.3
    clipping_run: int = 3
    rms_min_dbfs: float = -30.0
    rms_max_dbfs: float = -8.0
    dc_offset: float = 0.01
    edge_levels_db: float = 6.0
    seam_jump: float = 0.1
    # Shipped loops slip by up to 27 ms, and 40 ms must be caught. `wrap_match` limits cuts to 10 ms.
    wrap_beat_ms: float = 30.0
    # These three pass about 19 in 20 human-made game loops: see docs/checks.md.
    wrap_click_db: float = 3.0
    wrap_timbre: float = 1.5
    wrap_harmony: float = 1.5
    wrap_match: float = 1.0
    # The longest of each that passes.
    wrap_gap_s: float = 0.01
    dropout_s: float = 0.0
    ending_inside_s: float = 0.0
    noise_burst_s: float = 0.0
    flat_tops_share: float = 0.02
    # Shipped music has its channels within 7 dB, and loses at most 3 dB in mono.
    dead_channel_db: float = 25.0
    mono_loss_db: float = 7.0
    no_music_change_db: float = 1.0
    # Generators that peak a little over full scale lose a few samples, far under this share.
    source_clipping_share: float = 0.0001

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            low, high = _range_of(name)
            if not (math.isfinite(value) and low <= value <= high):
                wanted = f"at most {high:g}" if value > high else f"at least {low:g}"
                raise ValueError(
                    f"{name} must be {wanted if math.isfinite(value) else 'finite'}, not {value:g}"
                )
        if self.rms_min_dbfs > self.rms_max_dbfs:
            raise ValueError(f"rms_min_dbfs ({self.rms_min_dbfs:g}) is above rms_max_dbfs")


def _range_of(name: str) -> tuple[float, float]:
    if name.endswith("_dbfs"):
        return -200, 0
    if name.endswith("_share"):
        return 0, 1
    return {"clipping_run": 1, "wrap_click_db": -200}.get(name, 0), math.inf
