"""The `loopkiln review` command, which serves a pack's page."""

import signal
import threading
from pathlib import Path

import click

from pipeline.cli.common import pack_argument, say
from pipeline.pack.folder import Pack
from pipeline.review.report.page import refuse_foreign_report
from pipeline.review.server import serve
from pipeline.review.session import Session


@click.command()
@pack_argument
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Port to use.  [default: a free one]",
)
@click.option("--no-open", is_flag=True, help="Print the link, and open no browser.")
def review(folder: Path, port: int, no_open: bool) -> None:
    """Hear PACK's loops play round and round, and approve, pick, reject or cut them again.

    Each decision is saved at once, and other commands can run meanwhile. The page is served to this machine
    alone, under the secret in its link, until you press Ctrl-C. For a pack on another machine:

    \b
      ssh -t -L 8765:127.0.0.1:8765 HOST loopkiln review my-pack --port 8765 --no-open
    """
    import webbrowser

    def announce(link: str) -> None:
        say(link)
        say("Decisions are saved as you make them. Press Ctrl-C when you have finished.", err=True)
        if not no_open:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    pack = Pack.open(folder)
    refuse_foreign_report(pack)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Session(pack) as session:
        serve(session, port, announce)
