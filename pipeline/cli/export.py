"""`loopkiln export`."""

from pathlib import Path

import click

from delivery.engines import engines
from delivery.formats import FORMATS
from pipeline.cli.common import (
    PATH,
    batch_workers,
    exit_with,
    jobs_option,
    json_option,
    pack_argument,
    print_json,
    say,
    working_on,
)
from pipeline.export.stage import export_pack
from pipeline.pack.folder import Pack
from pipeline.pack.hashes import Hashes
from pipeline.pack.survey import survey
from support.english import counted, listed


@click.command()
@pack_argument
@click.argument("path", metavar="DIR", type=PATH)
@click.option(
    "--engine",
    type=click.Choice(list(engines()), case_sensitive=False),
    help="[default: told from a project.godot or package.json above DIR, or else plain]",
)
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), help="[default: ogg]")
@click.option("--force", is_flag=True, help="Replace files in DIR that you have edited.")
@jobs_option
@json_option
def export(
    folder: Path,
    path: Path,
    engine: str | None,
    format: str | None,
    force: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Write each pick of PACK as DIR/ID.ogg, with its parts and layers, and the set-up that plays them.

    Run it again after any change: it rewrites only what changed, and remembers --engine and --format. It
    needs no licence and makes no version. A track with no loop keeps its earlier file, and the exit status
    is then 1.
    """
    pack = Pack.open(folder)
    state = survey(pack, Hashes(pack))
    # Where checking could change no pick, the pack is only read, and needs no lock and no new report.
    checked = None if any(track.needs_check for track in state.missing) else state
    with batch_workers(jobs) if checked else working_on(pack.root, "export", jobs, None) as workers:
        done = export_pack(pack, path, workers, engine=engine, format=format, force=force, checked=checked)
    written, removed, edited = done.folder.written, done.folder.removed, sorted(done.folder.edited)
    files = {track.score.id: [file.name for file in track.score.files] for track in done.tracks}
    if as_json:
        changes = {"written": written, "removed": removed, "edited": edited, "problems": done.problems}
        print_json({"folder": path, "engine": done.engine, "tracks": files} | changes)
        exit_with(not done.problems)
    for name, names in files.items():
        if new := [file for file in names if file in written]:
            say(f"{name}: wrote {listed(new)}")
    for name, problem in done.problems.items():
        say(f"{name}: {problem}" + ". Its earlier files stay" * (name in files), "red")
    if edited:
        say(f"Left as you edited: {listed(edited)}", "yellow")
    summary = f"{counted(len(written), 'file')} written, {len(removed)} removed"
    say(f"{path} has {counted(len(files), 'track')} ({done.engine}): {summary}.")
    if files and done.is_first:
        say(f"Next: {engines()[done.engine].advice.format(id=next(iter(files)))}")
    exit_with(not done.problems)
