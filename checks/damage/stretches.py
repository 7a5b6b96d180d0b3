"""The places in a whole take that a loop should keep clear of."""

from audio.clip import Clip
from checks.damage.flat_tops import find_flat_tops
from checks.damage.holes import find_dropouts, find_endings
from checks.damage.noise import find_bursts
from checks.envelope import Envelope, clear_of, measure_envelope
from checks.table import Limits
from checks.verdict import Stretch


def faulty_stretches(take: Clip, envelope: Envelope | None = None) -> list[Stretch]:
    """Dropouts, endings, bursts and clipping, by start. A lead-in and a last fade are not among them."""
    envelope = envelope or measure_envelope(take)
    clipped = find_flat_tops(take).over(Limits.flat_tops_share)
    dropouts = find_dropouts(envelope)
    endings = clear_of(find_endings(envelope), dropouts)
    return sorted(dropouts + endings + find_bursts(take, envelope) + clipped)
