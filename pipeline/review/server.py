"""The web server of a review. It answers only on this machine, and only under the secret in its link."""

import base64
import hashlib
import logging
import re
import secrets
import socket
from collections.abc import Callable

import msgspec
from flask import Blueprint, Flask, Response, abort, request, send_file
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from calibration.plot import plot_svg
from pipeline.pack.state import TakeState
from pipeline.review.decisions import PageRequest, try_out
from pipeline.review.drafts import whole_take_wav
from pipeline.review.report.page import page_html, page_script
from pipeline.review.report.view import media_of, take_view
from pipeline.review.session import Session
from support.errors import LoopkilnError

ADDRESS = "127.0.0.1"
# Any port, since the near end of an SSH tunnel may have another.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
LONGEST_REQUEST_BYTES = 16_000
THREADS = 8


def serve(session: Session, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves the page until interrupted. `on_ready` is given the link. Port 0 is any that is free."""
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        cause = error.strerror and error.strerror.partition(" (")[0]
        raise LoopkilnError(
            f"cannot listen on port {port}: {cause}. Choose another, or leave out --port"
        ) from None
    secret = secrets.token_urlsafe(24)
    # A queue of requests is normal while the page loads audio ahead.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        review_app(session, secret),
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=LONGEST_REQUEST_BYTES,
    )
    on_ready(f"http://{ADDRESS}:{listener.getsockname()[1]}/{secret}/")
    server.run()


def review_app(session: Session, secret: str) -> Flask:
    """Makes the web application, with every route below `secret`."""
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(_routes(session), url_prefix=f"/{secret}")
    script_hash = base64.b64encode(hashlib.sha256(page_script().encode()).digest()).decode()
    headers = {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'unsafe-inline'; "
            "img-src 'self' data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
        ),
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    @app.before_request
    def admit() -> None:
        host = request.headers.get("Host", "")
        if not OWN_HOST.fullmatch(host) or request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, "Only this machine's own review page is answered.")
        if not secrets.compare_digest(request.path[1:].partition("/")[0].encode(), secret.encode()):
            abort(
                403,
                "Each run of `loopkiln review` has a new link. Open the whole of the latest one.",
            )

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(headers)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        # A person may be reading this, after reloading the page of an earlier run.
        return Response(error.description, error.code or 500, mimetype="text/plain")

    return app


def _routes(session: Session) -> Blueprint:
    routes = Blueprint("review", __name__)

    def standing(since: str | None = None) -> dict[str, object]:
        snapshot = session.snapshot()
        return {
            "pack": None if since == snapshot.revision else snapshot.view,
            "session": session.view_of(snapshot),
        }

    def asked() -> PageRequest:
        try:
            return msgspec.json.decode(request.get_data(), type=PageRequest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            abort(400, str(error))

    def takes_of(track_id: str) -> list[TakeState]:
        takes = (take for t in session.snapshot().state.tracks if t.track.id == track_id for take in t.takes)
        return [*takes, *(draft.take for draft in list(session.drafts.kept))]

    @routes.errorhandler(LoopkilnError)
    @routes.errorhandler(OSError)
    def refuse(error: Exception) -> Response:
        return _json({"said": f"{error}."} | standing(), 409)

    @routes.get("/")
    def page() -> str:
        snapshot = session.snapshot()
        return page_html(snapshot.view, session.view_of(snapshot))

    @routes.get("/state")
    def state() -> Response:
        return _json(standing(request.args.get("since")))

    @routes.post("/decide")
    def decide() -> Response:
        session.decide(asked())
        return _json(standing())

    @routes.post("/try")
    def try_cut() -> Response:
        track, draft = try_out(asked(), session.snapshot().state, session.drafts)
        return _json({"draft": take_view(track, draft.take)})

    @routes.get("/loops/calibration.svg")
    def plot() -> Response:
        return Response(plot_svg(session.snapshot().calibrations or abort(404)), mimetype="image/svg+xml")

    @routes.get("/loops/<track_id>/<name>")
    def loop_file(track_id: str, name: str) -> Response:
        takes = (take for take in takes_of(track_id) if take.loop_sha256 == request.args.get("v"))
        # A pack may have come from somebody else, with a symbolic link in a file's place.
        paths = (path for take in takes for path in media_of(take) if path.name == name)
        path = next((path for path in paths if path.is_file() and not path.is_symlink()), None)
        return send_file((path or abort(404)).absolute(), etag=False)

    @routes.get("/whole/<track_id>/<sha256>")
    def whole_take(track_id: str, sha256: str) -> Response:
        take = next((take for take in takes_of(track_id) if take.sha256 == sha256), None)
        return Response(whole_take_wav(take or abort(404)), mimetype="audio/wav")

    return routes


def _json(body: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, mimetype="application/json")
