"""`loopkiln demo`."""

from pathlib import Path

import click

from pipeline.check.stage import check_pack
from pipeline.cli.common import (
    PATH,
    command_line,
    exit_with,
    jobs_option,
    json_option,
    print_json,
    say,
    working_on,
)
from pipeline.cli.pack_output import pack_json, say_tracks
from pipeline.cli.release import outcome_json, show_outcome
from pipeline.demo import open_demo_pack, write_takes
from pipeline.export.stage import export_pack
from pipeline.publish.stage import release_pack


@click.command()
@click.argument("folder", metavar="[PACK]", type=PATH, default="demo-pack")
@jobs_option
@json_option
def demo(folder: Path, jobs: int | None, as_json: bool) -> None:
    """Make a small pack in PACK (default: demo-pack), from takes to store listing. No GPU is needed.

    A synthesiser writes the takes, with a generator's faults: a tempo off the prompt, an intro, a fade-out,
    and one with a voice. The real check, release and export do the rest. The first run downloads the
    voice model.
    """
    pack = open_demo_pack(folder)
    with working_on(pack.root, "demo", jobs, None) as workers:
        write_takes(pack, workers)
        state = check_pack(pack, workers, every_voice=True)
        outcome = release_pack(pack, workers)
        exported = pack.root / "for-godot"
        export_pack(pack, exported, workers, engine="godot", format=None, force=False)
    if as_json:
        print_json(
            pack_json(state) | {"report": pack.report, "release": outcome_json(outcome), "export": exported}
        )
    else:
        say_tracks(state)
        show_outcome(outcome, pack.root)
        say(f"For a game: {exported} is what `{command_line('export', pack.root, 'DIR')}` writes for Godot.")
        say(f"Listen: {command_line('review', pack.root)}, or open {pack.report}")
    exit_with(outcome.manifest is not None)
