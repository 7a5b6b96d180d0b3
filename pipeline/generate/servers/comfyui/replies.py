"""Reads ComfyUI's replies into the records that the scheduler understands."""

import re

from pipeline.generate.servers.backend import FinishedJob, JobFailure, ServerQueue
from pipeline.generate.servers.http import Json


def parse_version(reply: Json) -> tuple[int, ...]:
    """Reads ComfyUI's major and minor version. It is empty if the server states none."""
    return tuple(map(int, re.findall(r"\d+", str(reply["system"].get("comfyui_version")))[:2]))


def parse_queue(reply: Json) -> ServerQueue:
    """Reads the queue, whose waiting jobs come in no order."""
    waiting = sorted(reply["queue_pending"], key=lambda item: item[0])
    return ServerQueue(
        *(tuple(str(item[1]) for item in items) for items in (reply["queue_running"], waiting))
    )


def parse_history(entry: Json) -> FinishedJob:
    """Reads how a job ended, and how long it ran."""
    status = entry.get("status") or {}
    events = dict(status.get("messages", []))
    times_ms = [event["timestamp"] for event in events.values() if "timestamp" in event]
    gpu_s = (max(times_ms) - min(times_ms)) / 1000 if len(times_ms) > 1 else None
    if "execution_interrupted" in events:
        return FinishedJob(JobFailure("interrupted", "the job was interrupted on the server"), gpu_s)
    if "execution_error" in events:
        return FinishedJob(_execution_fault(events["execution_error"]), gpu_s)
    files = [file for output in entry["outputs"].values() for file in output.get("audio", [])]
    # A workflow's preview nodes list files too, of the type "temp".
    if saved := [file for file in files if file["type"] == "output"]:
        return FinishedJob({key: str(saved[0][key]) for key in ("filename", "subfolder", "type")}, gpu_s)
    return FinishedJob(JobFailure("no audio", "the server finished the job but listed no audio"), gpu_s)


def parse_submission(reply: Json) -> str | JobFailure:
    """Reads the job's id, or why its graph was refused. `node_errors` has the facts, even beside an id."""
    if "error" not in reply and not reply.get("node_errors"):
        return str(reply["prompt_id"])
    faults = [
        f"{node.get('class_type')}: {error.get('message')} ({error.get('details')})"
        for node in (reply.get("node_errors") or {}).values()
        for error in node["errors"]
    ]
    error = reply.get("error")
    why = "; ".join(sorted(faults)) or (error.get("message") if isinstance(error, dict) else error)
    return JobFailure("refused", f"the server refused the job: {why}", is_final=True)


def _execution_fault(error: Json) -> JobFailure:
    node, kind, message = (
        str(error.get(key)) for key in ("node_type", "exception_type", "exception_message")
    )
    if "out of memory" in message.lower() or "OutOfMemory" in kind:
        return JobFailure(
            "memory", f"the GPU ran out of memory in {node}: free some, or lower `seconds` in [generate]"
        )
    if "No space left" in message:
        return JobFailure("disk", "the server's disk is full", spoils_server=True)
    if "Loader" in node:
        why = f"{node} cannot load a model file, which may be damaged or half downloaded: {message}"
        return JobFailure("model", why, spoils_server=True)
    return JobFailure(f"{node} {kind}", f"{node} failed: {message}")
