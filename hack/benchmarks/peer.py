"""What the worker's peers share: its configuration, a device, DDP, and its lines of progress."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist


class Peer:
    """Takes the configuration's path and the kind of device from the command line."""

    def __init__(self) -> None:
        self.configuration: dict[str, Any] = json.loads(Path(sys.argv[1]).read_text())
        self.train, self.data = self.configuration["train"], Path(self.configuration["dataset"]["path"])
        self.rank, self.ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self.global_batch: int = self.train["dataloader"]["batch_size_per_gpu"] * self.ranks
        self.device = torch.device("cpu")
        if sys.argv[2] == "cuda":
            self.device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(self.device)
        torch.manual_seed(0)
        torch.autograd.set_multithreading_enabled(False)  # on a GPU, saves handing each step to another thread
        self.step, self.printed, self.total = 0, 0, torch.zeros((), device=self.device)

    def spread(self, model: torch.nn.Module) -> torch.nn.Module:
        model = model.to(self.device)
        if self.ranks == 1:
            return model
        dist.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        return torch.nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True, static_graph=True)

    def report(self, loss: torch.Tensor, steps: int) -> None:
        """Reads the loss only when it prints."""
        self.total += loss.detach()
        self.step += 1
        if self.step not in (1, steps) and self.step % self.train["logging"]["interval"] != 0:
            return
        if self.ranks > 1:
            dist.all_reduce(self.total)
        if self.rank == 0:
            mean = self.total.item() / self.ranks / (self.step - self.printed)
            print(f"train step={self.step}/{steps} loss={mean:.4f}", flush=True)
        self.printed = self.step
        self.total.zero_()
        if self.step == steps and self.ranks > 1:
            dist.barrier()
            dist.destroy_process_group()
