"""Audio in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

OPPOSED_CORRELATION = -0.3


@dataclass(frozen=True, eq=False)
class Clip:
    """Float samples of shape (channels, frames). Full scale is 1.0, and samples may exceed it."""

    samples: Samples
    rate: int

    @property
    def channels(self) -> int:
        """The number of channels."""
        return int(self.samples.shape[0])

    @property
    def frames(self) -> int:
        """The number of samples in each channel."""
        return int(self.samples.shape[1])

    @property
    def seconds(self) -> float:
        """The length in seconds."""
        return self.frames / self.rate

    def with_gain(self, gain_db: float) -> "Clip":
        """A copy that is louder by so many decibels."""
        return Clip(self.samples * np.float32(db_to_amplitude(gain_db)), self.rate)

    def mono(self) -> Samples:
        """The channels' mean, after flipping any that would cancel against the loudest."""
        if self.channels == 1:
            return np.asarray(self.samples[0])
        products = self.channel_products()
        energy = products.diagonal()
        loudest = int(energy.argmax())
        opposed = products[loudest] < OPPOSED_CORRELATION * np.sqrt(energy * energy[loudest])
        weights = np.where(opposed, -1, 1).astype(np.float32) / self.channels
        return np.asarray(weights @ self.samples)

    def channel_products(self) -> NDArray[np.float64]:
        """The dot product of each channel with each, on a sample of the frames."""
        some = self.samples[:, :: 1 + self.frames // 100_000].astype(np.float64)
        return np.asarray(np.vecdot(some[:, None], some))


def db_to_amplitude(db: float) -> float:
    """Converts decibels to a factor on the samples."""
    return float(10 ** (db / 20))


def amplitude_to_db(amplitude: float) -> float:
    """Converts an amplitude to decibels, floored at -200 so that silence is still a number in JSON."""
    return float(20 * np.log10(max(float(amplitude), 1e-10)))
