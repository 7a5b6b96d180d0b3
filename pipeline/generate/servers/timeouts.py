"""How long generation waits, for everything that it waits for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timeouts:
    """The two limits that a user sets. The shorter waits are shares of `silence_s`, and shrink with it."""

    silence_s: float = 60.0  # outlasts a restart of ComfyUI
    job_s: float = 600.0  # outlasts a first job, which loads 10 GB of weights

    @property
    def request_s(self) -> float:
        """The wait for the first byte of a reply."""
        return self.silence_s / 4

    @property
    def settle_s(self) -> float:
        """The wait for a request that may still be on its way, or a server that may be about to speak."""
        return min(self.silence_s / 30, 2.0)

    @property
    def wind_down_s(self) -> float:
        """The wait, after a stop, for the job that is running and already paid for: two of the usual 4 s."""
        return min(self.silence_s / 6, 10.0)

    def backoff_s(self, failures: int) -> float:
        """Returns the pause after some failures in a row: by default 0.5 s, doubling up to 8 s."""
        return min(self.silence_s / 120, 0.5) * 2.0 ** min(failures - 1, 4)
