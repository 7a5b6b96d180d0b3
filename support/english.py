"""Puts numbers and lists into plain English."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """Words a count, as in "1 loop" or "3 loops"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """Joins items, as in "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def span(values: Iterable[float], digits: int = 0) -> str:
    """Words the range of some values, as in "30 to 45"."""
    ordered = sorted(values)
    low, high = (f"{value:.{digits}f}" for value in (ordered[0], ordered[-1]))
    return low if low == high else f"{low} to {high}"


def duration(seconds: float) -> str:
    """Words a length of time, as in "2 min 5 s"."""
    minutes, rest = divmod(round(seconds), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((minutes, "min"), (rest, "s")) if count) or "0 s"


def megabytes(size_bytes: int) -> str:
    """Words a file's size, as in "4.2 MB"."""
    return f"{size_bytes / 1e6:.1f} MB"


def share(count: int, total: int) -> str:
    """Words a share of the loops, as in "every loop" or "2 of the 5 loops"."""
    if count == total:
        return "the loop" if total == 1 else "every loop"
    return f"{count} of the {total} loops"


def quoted(titles: Iterable[str]) -> str:
    """Joins titles, each in quotation marks."""
    return listed(f'"{title}"' for title in titles)
