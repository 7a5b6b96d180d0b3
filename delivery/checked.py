"""A loop that the cutter has already checked."""

import hashlib
from dataclasses import dataclass, replace

from checks.table import CHECKS
from checks.verdict import LoopReport
from cutter.records import CutResult


@dataclass(frozen=True)
class CheckedLoop:
    """What the cutter measured by the same limits and hints. `wav` is the file that it did, or its hash."""

    result: CutResult
    wav: bytes | str

    @property
    def report(self) -> LoopReport:
        """Without the checks that need the take."""
        checks = {name: check for name, check in self.result.report.checks.items() if CHECKS[name].in_file}
        return replace(self.result.report, checks=checks)

    def by_hash(self) -> "CheckedLoop":
        """Small enough to keep for every take."""
        return self if isinstance(self.wav, str) else replace(self, wav=hashlib.sha256(self.wav).hexdigest())
