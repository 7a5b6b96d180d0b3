"""ACE-Step's own server as a backend: its routes, and what a job asks for."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from pipeline.generate.servers.ace_step import replies
from pipeline.generate.servers.backend import (
    FinishedJob,
    JobFailure,
    RemoteFile,
    ServerQueue,
    UnusableServerError,
)
from pipeline.generate.servers.http import Http, Json
from pipeline.pack.ledger_lines import Planned
from pipeline.pack.settings.ace_step import MODELS
from pipeline.pack.settings.generate import GenerateSettings

# The server keeps 256 tokens of its text, in which the tempo, key and length come after the prompt.
LONGEST_PROMPT = 800
WITH_ADAPTER = " with a LoRA"
# Each of these overrules a default: two takes, random seeds, MP3, and a prompt that the planner rewrites.
EVERY_JOB = {
    "lyrics": "[Instrumental]",
    "vocal_language": "unknown",
    "batch_size": 1,
    "use_random_seed": False,
    "audio_format": "flac",
    "use_cot_caption": False,
    "use_cot_language": False,
}


class AceStep:
    """One `acestep-api`. It chooses the ids of jobs itself, lists none, and cannot cancel any."""

    # One running and one waiting: whatever is queued runs, even after a stop.
    queue_depth, poll_s = 2, 0.5

    def __init__(self, http: Http, settings: GenerateSettings) -> None:
        self._quick, self._settings, self._model = http, settings, f"acestep-v15-{settings.model}"
        # While its first job loads the model, the server answers nothing.
        self._patient = Http(http.address, replace(http.timeouts, silence_s=4 * http.timeouts.job_s))
        self._http = http
        self._inventory()

    def prepare(self) -> str | None:
        """Makes sure that the model is one that the server runs: for any other it would use its default."""
        models = self._inventory()
        if self._settings.workflow:
            raise UnusableServerError("it is ACE-Step's own server, and only ComfyUI runs a workflow")
        if self._model not in (usable := models.loaded or (models.default,)):
            raise UnusableServerError(
                f"it runs {', '.join(usable)}, and pack.toml asks for {self._model}: "
                f"start it with ACESTEP_CONFIG_PATH={self._model}, or change model in [generate]"
            )
        # An adapter applies to the default model alone, and the route fails until that is loaded.
        is_adaptable = self._model == models.default and models.loaded
        is_adapted = is_adaptable and self._http.read("/v1/lora/status", lambda got: got["data"]["use_lora"])
        return self._model + WITH_ADAPTER * bool(is_adapted)

    def submit(self, plan: Planned) -> str | JobFailure:
        """Queues a job, with the planner if the server has loaded one."""
        prompt, sampling = plan.prompt, MODELS[self._settings.model]
        if len(prompt.text) > LONGEST_PROMPT:
            why = f"its prompt is longer than the {LONGEST_PROMPT} characters that ACE-Step's server reads"
            return JobFailure("too long", why, is_final=True)
        sent = EVERY_JOB | {
            "prompt": prompt.text,
            "bpm": prompt.bpm,
            "key_scale": prompt.key,
            "time_signature": prompt.metre.partition("/")[0],
            "audio_duration": plan.seconds,
            "seed": prompt.seed,
            "model": self._model,
            "inference_steps": sampling.steps,
            "guidance_scale": sampling.cfg,
            "thinking": self._inventory().has_planner,
            # This sampler correction is reported to garble all but the turbo models.
            "dcw_enabled": self._model.endswith("turbo"),
        }
        return self._http.read("/release_task", lambda got: str(got["data"]["task_id"]), sent)

    def poll(self, jobs: Collection[str]) -> ServerQueue:
        """Asks after our jobs, and then for the counts of everybody's."""
        return self._http.read("/v1/stats", partial(replies.parse_queue, self._query(jobs)))

    def outcome(self, job: str, plan: Planned) -> FinishedJob | None:
        """Asks how a job ended. The server keeps results on disk, so they outlast a restart."""
        model = (plan.model or "").removesuffix(WITH_ADAPTER)
        return self._http.read(
            "/query_result",
            lambda got: replies.parse_outcome(replies.parse_jobs(got).get(job), model),
            {"task_id_list": [job]},
        )

    def fetch(self, file: RemoteFile) -> bytes | None:
        """Downloads a file from the server's results."""
        return self._http.download("/v1/audio", file)

    def cancel(self, job: str, *, is_running: bool) -> None:
        """Does nothing, as the server has no way to. The job runs, and a later run collects it."""

    def _query(self, jobs: Collection[str]) -> dict[str, Json]:
        return self._http.read("/query_result", replies.parse_jobs, {"task_id_list": list(jobs)})

    def _inventory(self) -> replies.Inventory:
        models = self._http.read("/v1/model_inventory", replies.parse_inventory)
        self._http = self._quick if models.loaded else self._patient
        return models
