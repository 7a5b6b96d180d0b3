"""A stand-in for ACE-Step's own server over real HTTP, with its traps."""

import json
import threading
import time
import uuid
from dataclasses import dataclass
from urllib.parse import quote

from tests.fake_comfy.server import FakeServer, Reply
from tests.fake_comfy.sound import hiss_of

RESULTS = "/server/.cache/acestep/tmp/api_audio/"
STATES = ("queued", "running", "succeeded", "failed")


@dataclass
class Job:
    id: str
    asked: dict
    state: str = "queued"
    model: str = ""
    file: str = ""


def plain(value, status=200):
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def wrapped(data):
    return plain({"data": data, "code": 200, "error": None, "timestamp": int(time.time()), "extra": None})


class FakeAceStep(FakeServer):
    """`fate(job)` runs during a job, and may return "failed" or "no_file". `models[0]` is the default.

    A cold one loads during its first job, for `load_s`, and answers nothing meanwhile.
    """

    def __init__(self, *, models=("acestep-v15-turbo",), planner=False, lora=False, load_s=None, **options):
        self.models, self.planner, self.lora, self.load_s = list(models), planner, lora, load_s
        self.fate = lambda job: None
        self.submitted, self.jobs, self.on_disk = [], {}, {}
        self.changed = threading.Condition()
        super().__init__(**options)
        threading.Thread(target=self._work, daemon=True).start()

    def restart(self):
        """The queue is lost. Jobs that had started stay on disk as they last were."""
        with self.changed:
            started = (job for job in self.jobs.values() if job.state != "queued")
            self.on_disk |= {job.id: Job(**vars(job)) for job in started}
            self.jobs = {}

    def _work(self):
        while not self.closed.is_set():
            with self.changed:
                if not (job := next((job for job in self.jobs.values() if job.state == "queued"), None)):
                    self.changed.wait(0.1)
                    continue
                time.sleep(self.load_s or 0)
                self.load_s, job.state = None, "running"
            fate = self.fate(job)
            with self.changed:
                job.model = job.asked["model"] if job.asked.get("model") in self.models else self.models[0]
                job.file = "" if fate else f"{RESULTS}{job.id}.{job.asked.get('audio_format', 'mp3')}"
                job.state = "failed" if fate == "failed" else "succeeded"

    def answer(self, request):
        with self.changed:
            is_warm = self.load_s is None
            match request.route, request.rest:
                case "POST /release_task", _:
                    job = Job(str(uuid.uuid4()), json.loads(request.body))
                    self.jobs[job.id] = job
                    self.submitted.append(job)
                    self.changed.notify()
                    return wrapped({"task_id": job.id, "status": "queued", "queue_position": 1})
                case "POST /query_result", _:
                    return wrapped([self._result(job) for job in json.loads(request.body)["task_id_list"]])
                case "GET /v1", "stats":
                    counts = {
                        state: sum(job.state == state for job in self.jobs.values()) for state in STATES
                    }
                    sizes = {"queue_size": counts["queued"], "queue_maxsize": 200, "avg_job_seconds": 5.0}
                    return wrapped({"jobs": counts | {"total": len(self.jobs)}} | sizes)
                case "GET /v1", "model_inventory":
                    models = [
                        {"name": name, "is_default": not n, "is_loaded": True, "supported_task_types": []}
                        for n, name in enumerate(self.models * is_warm)
                    ]
                    planner = {"lm_models": [], "loaded_lm_model": None}
                    planner["llm_initialized"] = self.planner and is_warm
                    return wrapped({"models": models, "default_model": self.models[0]} | planner)
                case "GET /v1", "lora/status":
                    return (
                        wrapped({"use_lora": self.lora}) if is_warm else plain({"detail": "Not ready"}, 500)
                    )
                case "GET /v1", "audio":
                    return self._audio(request.query["path"])
            return plain({"detail": "Not Found"}, 404)

    def _audio(self, path):
        if not path.startswith(RESULTS):
            return plain({"detail": "Access denied: path outside allowed directory"}, 403)
        if not (job := next((job for job in self.submitted if job.file == path), None)):
            return plain({"detail": "Audio file not found"}, 404)
        # The id, in place of the encoder's name, gives each take a hash of its own.
        data = hiss_of(job.asked["audio_duration"]).replace(b"reference libFLAC", job.id[:17].encode(), 1)
        return Reply(200, data, {"Content-Type": "audio/flac"})

    def _result(self, job_id):
        if not (job := self.jobs.get(job_id) or self.on_disk.get(job_id)):
            return {"task_id": job_id, "result": "[]", "status": 0}
        status, asked = {"succeeded": 1, "failed": 2}.get(job.state, 0), job.asked
        entry = {"file": job.file and f"/v1/audio?path={quote(job.file, safe='')}", "wave": "", "env": ""}
        entry |= {"status": status, "create_time": 0, "progress": 0.0, "stage": job.state}
        if job.state == "queued":
            entry |= {"prompt": "", "lyrics": "", "metas": {}, "error": None}
        if job.state == "succeeded":
            words = {"prompt": asked["prompt"], "lyrics": asked["lyrics"]}
            metas = {"bpm": asked["bpm"], "duration": float(asked["audio_duration"]), "genres": "N/A"}
            metas |= {"keyscale": asked["key_scale"], "timesignature": asked["time_signature"]}
            entry |= words | {"metas": metas | words, "seed_value": str(asked["seed"])}
            entry |= {"lm_model": "acestep-5Hz-lm-0.6B", "dit_model": job.model}
            entry["generation_info"] = "**🎵 Total generation time (1 song): 0.25s**"
        return {"task_id": job_id, "result": json.dumps([entry]), "status": status, "progress_text": ""}
