"""ACE-Step 1.5's official weights under ComfyUI's names, with the settings of ComfyUI's own templates."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Checkpoint:
    """One model's files and sampling. `planner` is its language model, which `top_p` is for."""

    diffusion: str
    planner: str
    steps: int
    cfg: float
    top_p: float = 0.9
    all_in_one: str | None = None


TEXT_ENCODER, VAE = "qwen_0.6b_ace15.safetensors", "ace_1.5_vae.safetensors"
SMALL_PLANNER, LARGE_PLANNER = "qwen_1.7b_ace15.safetensors", "qwen_4b_ace15.safetensors"
MODELS = {
    "turbo": Checkpoint(
        "acestep_v1.5_turbo.safetensors",
        SMALL_PLANNER,
        steps=8,
        cfg=1.0,
        all_in_one="ace_step_1.5_turbo_aio.safetensors",
    ),
    "xl-turbo": Checkpoint("acestep_v1.5_xl_turbo_bf16.safetensors", LARGE_PLANNER, steps=8, cfg=1.0),
    "xl-base": Checkpoint("acestep_v1.5_xl_base_bf16.safetensors", LARGE_PLANNER, steps=50, cfg=6.0),
    "xl-sft": Checkpoint("acestep_v1.5_xl_sft_bf16.safetensors", LARGE_PLANNER, steps=50, cfg=7.0, top_p=1.0),
}

# What ACE-Step offers under the MIT licence. Any other file may be a fine-tune, with other terms.
# The pattern also covers official checkpoints that only a user's workflow can ask for.
OFFICIAL_MODEL = re.compile(r"ace_?step_v?1\.5(_xl)?_(turbo|base|sft)(_aio|_bf16)?\.safetensors")
OFFICIAL_PARTS = (TEXT_ENCODER, VAE, SMALL_PLANNER, LARGE_PLANNER)
