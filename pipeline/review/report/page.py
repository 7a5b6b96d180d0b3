"""Puts the page together from web/ and a pack's view. It needs no network, only the pack's loops/ folder."""

import html
from pathlib import Path
from string import Template

import msgspec

from calibration.plot import plot_svg
from pipeline.check.calibrate import stored_calibrations
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.state import PackState
from pipeline.pack.survey import survey
from pipeline.review.report.view import PLOT_NAME, PackView, pack_view
from support.errors import LoopkilnError
from support.files import write_atomically

GENERATOR_TAG = b'<meta name="generator" content="loopkiln">'
WEB = Path(__file__).parent / "web"
# A page on disk cannot import modules, so these are joined into one script.
SCRIPTS = (
    "dom",
    "sound",
    "waveform",
    "drafts",
    "tracks",
    "overview",
    "listening",
    "deciding",
    "server",
    "main",
)


def calibration_plot(pack: Pack) -> Path:
    """Returns where the chart of the voice detectors' control test is kept."""
    return pack.loops / PLOT_NAME


def refuse_foreign_report(pack: Pack) -> None:
    """Raises if the pack has a report.html that loopkiln did not write."""
    if pack.report.exists() and GENERATOR_TAG not in pack.report.read_bytes()[:1000]:
        raise LoopkilnError(f"{pack.report} was not made by loopkiln and is in the report's way: move it")


def renew_report(root: Path) -> None:
    """Reads the pack afresh and writes its report. The caller holds the pack's lock."""
    hashes = Hashes(pack := Pack.open(root))
    write_report(survey(pack, hashes))
    hashes.save()


def write_report(state: PackState) -> None:
    """Writes report.html, and the chart that it shows, where they have changed."""
    calibrations = stored_calibrations(state)
    if calibrations:
        _write_if_changed(calibration_plot(state.pack), plot_svg(calibrations))
    _write_if_changed(state.pack.report, page_html(pack_view(state, calibrations)))


def page_html(view: PackView, session: object = None) -> str:
    """Returns the whole page. `session` is what a server says of itself: with none, it is read-only."""
    data = msgspec.json.encode({"pack": view, "session": session}).decode()
    return Template(_source("page.html")).substitute(
        title=html.escape(view.title),
        style=_source("page.css"),
        data=data.replace("<", "\\u003c"),
        script=page_script(),
    )


def page_script() -> str:
    """Returns the page's one script."""
    return '"use strict";\n' + "\n".join(_source(f"{name}.js") for name in SCRIPTS)


def _source(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def _write_if_changed(path: Path, text: str) -> None:
    data = text.encode()
    if not path.exists() or path.read_bytes() != data:
        write_atomically(path, data, durable=False)
