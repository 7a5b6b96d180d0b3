"""How a take's loop measures against the loop of the track that it is to match."""

import math

from checks.verdict import LoopReport

# Tempos this near, or this near to half or double, pass for one.
SAME_TEMPO = 0.03
# What another tempo, or another key, takes off a wrap score in the pick rule.
PENALTY = 0.15


def unlikeness(own: LoopReport, matched: LoopReport) -> float:
    """Gives the pick rule's penalty. What either loop lacks, such as a pulse, costs nothing."""
    octaves = math.log2(own.pulse.bpm / matched.pulse.bpm) if own.pulse and matched.pulse else 0
    has_other_tempo = abs(2 ** (octaves - round(octaves)) - 1) > SAME_TEMPO
    has_other_key = bool(own.key and matched.key and not {*own.key.fitting} & {*matched.key.fitting})
    return PENALTY * (has_other_tempo + has_other_key)
