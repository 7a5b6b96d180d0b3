"""ComfyUI as a backend: its routes, and where a job's file lies."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from pipeline.generate.servers.backend import (
    FinishedJob,
    JobFailure,
    RemoteFile,
    ServerQueue,
    TransientError,
    UnusableServerError,
)
from pipeline.generate.servers.comfyui import graphs, replies
from pipeline.generate.servers.comfyui.preflight import fit_graph, refuse_too_old_for_xl
from pipeline.generate.servers.http import Http, Json
from pipeline.pack.ledger_lines import Planned
from pipeline.pack.settings.generate import GenerateSettings

# Without a client id, a job served from the server's cache lists no files.
CLIENT_ID = "loopkiln"


class ComfyUI:
    """One ComfyUI. It takes loopkiln's ids for jobs, so one whose reply was lost can still be found."""

    # One running and two waiting, so that a slow reply or a slow disk never leaves the GPU with nothing.
    queue_depth, poll_s = 3, 0.15

    def __init__(self, http: Http, settings: GenerateSettings) -> None:
        self._http, self._settings = http, settings
        self._nodes: dict[str, Json] = {}
        self.poll(())

    def prepare(self) -> str | None:
        """Chooses a graph that the server has the nodes and files for, and returns its model's file name."""
        candidates = graphs.candidates(self._settings)
        if any("_xl_" in (graphs.model_of(graph) or "") for graph in candidates.values()):
            refuse_too_old_for_xl(self._http.read("/system_stats", replies.parse_version))
        self._graph = fit_graph(candidates, self._inputs_of)
        return graphs.model_of(self._graph)

    def submit(self, plan: Planned) -> str | JobFailure:
        """Queues the graph, filled in for this job."""
        sent = {"prompt": graphs.filled(self._graph, plan), "prompt_id": plan.job, "client_id": CLIENT_ID}
        job = self._http.read("/prompt", replies.parse_submission, sent, also=400)
        if isinstance(job, JobFailure):
            # A server that faults only part of a graph queues the rest.
            with suppress(TransientError):
                self.cancel(plan.job, is_running=False)
        elif job != plan.job:
            self.cancel(job, is_running=False)
            raise UnusableServerError("it ignores the ids of jobs, so they cannot be tracked: update ComfyUI")
        return job

    def poll(self, jobs: Collection[str]) -> ServerQueue:
        """Reads the queue, which lists everybody's jobs."""
        return self._http.read("/queue", replies.parse_queue)

    def outcome(self, job: str, plan: Planned) -> FinishedJob | None:
        """Looks in the history, and then in the output folder, since a restart empties the history."""
        path = f"/history/{quote(job, safe='')}"
        if ended := self._http.read(path, lambda got: got and replies.parse_history(got[job])):
            return ended
        # Servers before 0.25 end the name with an underscore.
        names = (f"{plan.job}_00001{end}{plan.suffix}" for end in ("", "_"))
        files = ({"filename": name, "subfolder": graphs.OUTPUT_FOLDER, "type": "output"} for name in names)
        return next((FinishedJob(file) for file in files if self.fetch(file) is not None), None)

    def fetch(self, file: RemoteFile) -> bytes | None:
        """Downloads a file from the output folder."""
        return self._http.download("/view", file)

    def cancel(self, job: str, *, is_running: bool) -> None:
        """Interrupts or dequeues a job, always by its id: a bare interrupt would stop anybody's."""
        self._http.call(
            *(("/interrupt", {"prompt_id": job}) if is_running else ("/queue", {"delete": [job]}))
        )

    def _inputs_of(self, node: str) -> Json | None:
        if node not in self._nodes:
            path = f"/object_info/{quote(node, safe='')}"
            self._nodes[node] = self._http.read(path, lambda got: dict(got[node]["input"]) if got else None)
        return self._nodes[node]
