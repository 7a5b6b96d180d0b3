"""Reads the replies of ACE-Step's server into the records that the scheduler understands."""

import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from pipeline.generate.servers.backend import FinishedJob, JobFailure, ServerQueue
from pipeline.generate.servers.http import Json

UNFINISHED, SUCCEEDED = 0, 1
GENERATION_TIME = re.compile(r"Total generation time[^:]*: (\d+\.\d+)s")


@dataclass(frozen=True)
class Inventory:
    """A server's models. None is `loaded` until its first job, which loads the `default` one."""

    default: str
    loaded: tuple[str, ...]
    has_planner: bool


def parse_inventory(reply: Json) -> Inventory:
    """Reads which models the server has in memory."""
    data = reply["data"]
    loaded = tuple(str(model["name"]) for model in data["models"] if model["is_loaded"])
    return Inventory(str(data["default_model"]), loaded, bool(data["llm_initialized"]))


def parse_jobs(reply: Json) -> dict[str, Json]:
    """Reads what is known of each job, by its id. An unknown job has a status too, but an empty result."""
    results = ((job, json.loads(job["result"])) for job in reply["data"])
    return {job["task_id"]: files[0] | {"status": job["status"]} for job, files in results if files}


def parse_queue(jobs: dict[str, Json], reply: Json) -> ServerQueue:
    """Builds the queue from our jobs and the server's counts. Other people's jobs get stand-in ids."""
    counts, unfinished = reply["data"]["jobs"], [j for j, job in jobs.items() if job["status"] == UNFINISHED]
    waiting = [job for job in unfinished if jobs[job].get("stage") == "queued"]
    # A job that a restart cut short is still said to be running, for an hour. The counts know better.
    running = [job for job in unfinished if job not in waiting and counts["running"]]
    # This id changes with each job that ends, so a queue that moves is not taken for stalled.
    another = f"job {counts['succeeded'] + counts['failed']}"
    return ServerQueue(
        (*running, *[another] * (counts["running"] - len(running))),
        (*waiting, *[another] * (reply["data"]["queue_size"] - len(waiting))),
    )


def parse_outcome(job: Json, model: str) -> FinishedJob | None:
    """Reads how a job ended that was meant for `model`, or None if it has not."""
    if not job or job["status"] == UNFINISHED:
        return None
    if job["status"] != SUCCEEDED or not job["file"]:
        return FinishedJob(JobFailure("failed", "the job failed, and only the server's own log says why"))
    timing = GENERATION_TIME.search(job.get("generation_info", ""))
    gpu_s = float(timing[1]) if timing else None
    # Only the query is used: a file is never fetched from another address.
    file = dict(parse_qsl(urlsplit(job["file"]).query))
    if (ran := job.get("dit_model", model)) != model or not file["path"].endswith(".flac"):
        why = f"it was asked for FLAC from {model}, and made {file['path'].rpartition('.')[2]} with {ran}"
        return FinishedJob(JobFailure("not as asked", why, spoils_server=True), gpu_s)
    return FinishedJob(file, gpu_s)
