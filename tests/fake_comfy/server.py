"""The fake's HTTP side, on loopback."""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.fake_comfy.engine import Engine
from tests.fake_comfy.nodes import ALL_IN_ONE, SPLIT, node_inputs, refusal, validate
from tests.fake_comfy.sound import hiss

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Request:
    """`route` is such as "GET /history"."""

    route: str
    rest: str
    query: dict
    body: bytes
    headers: dict


@dataclass
class Reply:
    """`cut_at` ends the connection after that many bytes of the body; `drip_s` is a pause after each."""

    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    drip_s: float = 0


def json_reply(value, status=200):
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json; charset=utf-8"})


class FakeServer:
    """Tests set `meddle(request)` to return a Reply of their own; `answer` gives the true one."""

    def __init__(self, *, port=0, prefix="", token=None):
        self.prefix, self.token = prefix, token
        self.meddle = lambda request: None
        self.requests = []
        self.closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{prefix}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._http.shutdown()
            self._http.server_close()


class FakeComfy(FakeServer):
    def __init__(self, output, *, job_s=0.02, sound=hiss, models=None, old=False, **options):
        self.engine = Engine(output, job_s, sound, name_ending="_" if old else "")
        self.models = ALL_IN_ONE | SPLIT if models is None else models
        self.nodes = node_inputs(self.models)
        if old:
            del self.nodes["SaveAudioAdvanced"]
        self.version = "0.20.1" if old else "0.27.0"
        super().__init__(**options)

    def close(self):
        super().close()
        self.engine.close()

    def answer(self, request):
        engine = self.engine
        try:
            sent = json.loads(request.body) if request.route.startswith("POST") else None
        except ValueError:
            return Reply(500, b"500 Internal Server Error", {"Content-Type": "text/plain; charset=utf-8"})
        match request.route:
            case "GET /system_stats":
                device = {"name": "cpu", "type": "cpu", "vram_total": 1 << 34, "vram_free": 1 << 34}
                return json_reply(
                    {"system": {"comfyui_version": self.version, "argv": []}, "devices": [device]}
                )
            case "GET /object_info":
                known = {name: {"input": {"required": inputs}} for name, inputs in self.nodes.items()}
                return json_reply({name: info for name, info in known.items() if request.rest in ("", name)})
            case "GET /models" if request.rest in ALL_IN_ONE | SPLIT:
                return json_reply(self.models.get(request.rest, []))
            case "GET /queue":
                return json_reply(engine.queue())
            case "GET /history":
                with engine.changed:
                    return json_reply(
                        {job: e for job, e in engine.history.items() if request.rest in ("", job)}
                    )
            case "GET /view":
                return self._view(request)
            case "POST /prompt":
                return self._submit(sent)
            case "POST /queue":
                engine.dequeue(sent.get("delete", []))
            case "POST /interrupt":
                engine.interrupt(sent.get("prompt_id"))
            case "POST /free":
                pass
            case _:
                return Reply(404)
        return Reply()

    def _submit(self, sent):
        job_id = sent.get("prompt_id", str(uuid.uuid4()))
        if not UUID.fullmatch(job_id):
            return json_reply(refusal("invalid_prompt_id", "prompt_id must be a valid UUID"), 400)
        if (
            refused := validate(sent["prompt"], self.nodes)
            if "prompt" in sent
            else refusal("no_prompt", "No prompt")
        ):
            return json_reply(refused, 400)
        extra = {key: sent[key] for key in sent.keys() & {"client_id"}} | {
            "create_time": round(time.time() * 1000)
        }
        job = self.engine.submit(job_id, sent["prompt"], extra)
        return json_reply({"prompt_id": job.id, "number": job.number, "node_errors": {}})

    def _view(self, request):
        path = self.engine.output / request.query.get("subfolder", "") / request.query.get("filename", "")
        if request.query.get("type", "output") != "output":
            return Reply(400)
        if not (path.is_file() and path.resolve().is_relative_to(self.engine.output.resolve())):
            return Reply(404)
        data, headers = path.read_bytes(), {"Content-Type": "audio/flac"}
        if part := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
            return Reply(206, data[int(part[1]) : int(part[2]) + 1], headers)
        return Reply(200, data, headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        fake, url = self.server.fake, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route, _, rest = url.path.removeprefix(fake.prefix).removeprefix("/api")[1:].partition("/")
        request = Request(
            f"{self.command} /{route}", unquote(rest), dict(parse_qsl(url.query)), body, dict(self.headers)
        )
        fake.requests.append(request)
        if not url.path.startswith(f"{fake.prefix}/"):
            reply = Reply(404)
        elif fake.token and self.headers.get("Authorization") != f"Bearer {fake.token}":
            reply = Reply(401)
        else:
            reply = fake.meddle(request) or fake.answer(request)
        if fake.closed.is_set():
            raise ConnectionAbortedError
        self._send(reply)

    def do_POST(self):
        self.do_GET()

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        body = reply.body[: reply.cut_at]
        for piece in (body[at : at + 1] for at in range(len(body))) if reply.drip_s else [body]:
            self.wfile.write(piece)
            time.sleep(reply.drip_s)
        self.close_connection |= reply.cut_at is not None

    def log_message(self, *_):
        pass
