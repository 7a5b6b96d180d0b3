"""ComfyUI's replies, as records."""

from dataclasses import dataclass
from typing import Any

Json = Any


@dataclass(frozen=True)
class RemoteFile:
    filename: str
    subfolder: str
    type: str = "output"


@dataclass(frozen=True)
class ServerQueue:
    """Job ids, anybody's. `waiting` is in the order in which they will run."""

    running: tuple[str, ...]
    waiting: tuple[str, ...]

    @property
    def jobs(self) -> tuple[str, ...]:
        return self.running + self.waiting


@dataclass(frozen=True)
class JobFailure:
    """Why a job gave no take. Those of one `kind` are the same failure, whatever figures `why` holds."""

    kind: str
    why: str
    is_final: bool = False
    spoils_server: bool = False


@dataclass(frozen=True)
class FinishedJob:
    """How a job ended. A file is only the server's claim of a take."""

    outcome: RemoteFile | JobFailure
    gpu_s: float | None = None


def parse_queue(reply: Json) -> ServerQueue:
    waiting = sorted(reply["queue_pending"], key=lambda item: item[0])
    return ServerQueue(
        *(tuple(str(item[1]) for item in items) for items in (reply["queue_running"], waiting))
    )


def parse_history(entry: Json) -> FinishedJob:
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
        return FinishedJob(RemoteFile(saved[0]["filename"], saved[0]["subfolder"]), gpu_s)
    return FinishedJob(JobFailure("no audio", "the server finished the job but listed no audio"), gpu_s)


def describe_rejection(reply: Json, status: int = 400) -> str | None:
    """Why a graph was refused, if it was. The facts are in `node_errors`: `error.details` is mostly empty."""
    if status != 400 and not reply.get("node_errors"):
        return None
    faults = [
        f"{node.get('class_type')}: {error.get('message')} ({error.get('details')})"
        for node in (reply.get("node_errors") or {}).values()
        for error in node["errors"]
    ]
    error = reply.get("error")
    return "; ".join(sorted(faults)) or str(error.get("message") if isinstance(error, dict) else error)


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
