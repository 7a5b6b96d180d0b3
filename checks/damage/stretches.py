"""The places in a whole take that a loop should keep clear of."""

from audio.clip import Clip
from checks.damage.flat_tops import find_flat_tops
from checks.damage.holes import Beats, find_dropouts, find_endings
from checks.damage.noise import find_bursts
from checks.envelope import Envelope, clear_of
from checks.table import Limits
from checks.verdict import Stretch


def faulty_stretches(take: Clip, envelope: Envelope, beats: Beats) -> list[Stretch]:
    """Finds a take's dropouts, endings, bursts and clipping. Its lead-in and last fade are not among them."""
    clipped = find_flat_tops(take).over(Limits.flat_tops_share)
    dropouts = find_dropouts(envelope, beats)
    endings = clear_of(find_endings(envelope, beats), dropouts)
    return sorted(dropouts + endings + find_bursts(take, envelope) + clipped)
