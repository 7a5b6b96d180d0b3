"""ACE-Step 1.5's official models: how each is sampled, and the names that its weights go by."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    """One model's settings, as in ComfyUI's own templates. `top_p` is for the planner, its language model."""

    steps: int
    cfg: float
    top_p: float = 0.9


MODELS = {
    "turbo": Sampling(8, 1.0),
    "xl-turbo": Sampling(8, 1.0),
    "xl-base": Sampling(50, 6.0),
    "xl-sft": Sampling(50, 7.0, top_p=1.0),
}

# What ACE-Step offers under the MIT licence, as files and by its own server's names. Any other may be a
# fine-tune, with other terms. The pattern also covers checkpoints that only a user's workflow can ask for.
OFFICIAL_MODEL = re.compile(
    r"ace_?step_v?1\.5(_xl)?_(turbo|base|sft)(_aio|_bf16)?\.safetensors|acestep-v15(-xl)?-(turbo|base|sft)"
)
TEXT_ENCODER, VAE = "qwen_0.6b_ace15.safetensors", "ace_1.5_vae.safetensors"
SMALL_PLANNER, LARGE_PLANNER = "qwen_1.7b_ace15.safetensors", "qwen_4b_ace15.safetensors"
OFFICIAL_PARTS = (TEXT_ENCODER, VAE, SMALL_PLANNER, LARGE_PLANNER)
