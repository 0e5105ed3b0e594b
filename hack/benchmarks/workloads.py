"""What the worker and its peer train."""

import argparse
import array
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

IMAGES = 60_000


@dataclass
class Workload:
    title: str
    configuration: dict[str, Any]
    peer: str
    unit: str
    done_by: Callable[[int], int]  # the units in so many steps


def training(batch: int, **settings: object) -> dict[str, object]:
    quiet = {"checkpoint": {"period": {"save_strategy": "no"}}, "logging": {"interval": 10}}
    return {"dataloader": {"batch_size_per_gpu": batch}, **quiet, **settings}


def mlp(options: argparse.Namespace, folder: Path) -> Workload:
    batch = options.batch or 128
    global_batch = batch * options.ranks
    per_epoch = math.ceil(IMAGES / global_batch)
    configuration = {
        "model": {"type": "mlp", "layers": [784, 512, 512, 10]},
        "dataset": {"type": "idx", "path": str(options.data.resolve())},
        "train": training(batch, max_epochs=options.epochs, optimizer={"type": "SGD", "lr": 0.05, "momentum": 0.9}),
    }
    return Workload(
        f"MLP 784-512-512-10, batch {batch}, epochs {options.epochs}",
        configuration,
        "torch_mlp.py",
        "Samples",
        lambda step: step // per_epoch * IMAGES + step % per_epoch * global_batch,
    )


def language_model(
    options: argparse.Namespace, folder: Path, title: str, sizes: dict[str, int], batch: int, hooks: list[object]
) -> Workload:
    per_step, draw = batch * options.ranks * sizes["n_positions"], random.Random(0)
    # Tokens as unevenly frequent as words are, so that there is something to learn.
    tokens = (int(sizes["vocab_size"] ** draw.random()) for _ in range(options.steps * per_step + 1))
    (folder / "train.bin").write_bytes(array.array("H", tokens))
    optimizer = {"type": "AdamW", "lr": 0.0003, "options": {"grad_clip": {"max_norm": 1}}}
    configuration = {
        "model": {"type": "gpt2", **sizes, "embd_pdrop": 0, "resid_pdrop": 0, "attn_pdrop": 0},
        "dataset": {"type": "tokens", "path": str(folder / "train.bin")},
        "train": training(batch, max_epochs=1, train_iters_per_epoch=options.steps, optimizer=optimizer, hooks=hooks),
    }
    title = f"{title}, context {sizes['n_positions']}, batch {batch}, steps {options.steps}"
    return Workload(title, configuration, "torch_gpt.py", "Tokens", lambda step: step * per_step)


def gpt(options: argparse.Namespace, folder: Path) -> Workload:
    sizes = {"vocab_size": 256, "n_positions": 128, "n_embd": 256, "n_head": 4, "n_layer": 4}
    return language_model(options, folder, "GPT of 4 layers and width 256", sizes, options.batch or 8, [])


def gpt2(options: argparse.Namespace, folder: Path) -> Workload:
    sizes = {"vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_head": 12, "n_layer": 12}
    bfloat16 = {"type": "TorchAMPOptimizerHook", "dtype": "bfloat16"}
    return language_model(options, folder, "GPT-2 124M in bfloat16", sizes, options.batch or 32, [bfloat16])


WORKLOADS = {make.__name__: make for make in (mlp, gpt, gpt2)}
