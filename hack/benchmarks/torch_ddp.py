"""The worker's peer: the same training from the same configuration, as tuned PyTorch DDP.

It holds the data as bytes on the device, with no DataLoader, and reads the loss only when it prints.
"""

import gzip
import itertools
import json
import math
import os
import struct
import sys
from pathlib import Path

import torch
import torch.distributed as dist


def read_idx(path: Path) -> torch.Tensor:
    with gzip.open(path) as file:
        dimensions = file.read(4)[3]
        shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
        values = bytearray(math.prod(shape))
        view = memoryview(values)
        for start in range(0, len(values), 1 << 20):  # in pieces, so that there is never a second copy
            file.readinto(view[start : start + (1 << 20)])
    return torch.frombuffer(values, dtype=torch.uint8).reshape(shape[0], -1)


def main(path: str, kind: str) -> None:
    configuration = json.loads(Path(path).read_text())
    train, data = configuration["train"], Path(configuration["dataset"]["path"])
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    device = torch.device("cpu")
    if kind == "cuda":
        device = torch.device(kind, int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    images = read_idx(data / "train-images-idx3-ubyte.gz").to(device)
    labels = read_idx(data / "train-labels-idx1-ubyte.gz").flatten().long().to(device)

    torch.manual_seed(0)
    torch.autograd.set_multithreading_enabled(False)  # on a GPU, saves handing each step to another thread
    modules = []
    for inputs, outputs in itertools.pairwise(configuration["model"]["layers"]):
        modules += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(inplace=True)]
    model = torch.nn.Sequential(*modules[:-1]).to(device)
    if ranks > 1:
        dist.init_process_group("nccl" if kind == "cuda" else "gloo")
        model = torch.nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True, static_graph=True)
    options = train["optimizer"]
    optimizer = torch.optim.SGD(model.parameters(), lr=options["lr"], momentum=options["momentum"], fused=True)

    global_batch = train["dataloader"]["batch_size_per_gpu"] * ranks
    steps = train["max_epochs"] * math.ceil(len(images) / global_batch)
    step, printed, total = 0, 0, torch.zeros((), device=device)
    for _ in range(train["max_epochs"]):
        for batch in torch.randperm(len(images), device=device).split(global_batch):
            share = batch[rank::ranks]
            loss = torch.nn.functional.cross_entropy(model(images.index_select(0, share) / 255), labels[share])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
            step += 1
            if step in (1, steps) or step % train["logging"]["interval"] == 0:
                if ranks > 1:
                    dist.all_reduce(total)
                if rank == 0:
                    print(f"train step={step}/{steps} loss={total.item() / ranks / (step - printed):.4f}", flush=True)
                printed = step
                total.zero_()
    if ranks > 1:
        dist.barrier()
        dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
