"""Trains a small classifier on Fashion-MNIST with DistributedDataParallel. It knows nothing of Trainyard."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from torch import nn

BATCH = 100


def read_split(folder: Path, split: str) -> tuple[torch.Tensor, torch.Tensor]:
    def read(name: str, header_bytes: int) -> torch.Tensor:
        data = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header_bytes))

    return read("images-idx3", 16).view(-1, 784) / 255, read("labels-idx1", 8).long()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--data", type=Path, default="/opt/ml/input/data/training")
    parser.add_argument("--model-dir", type=Path, default="/opt/ml/model")
    args = parser.parse_args()

    dist.init_process_group("gloo")
    rank, world = dist.get_rank(), dist.get_world_size()
    print(f"rank {rank} of {world}", flush=True)

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
    model = nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    images, labels = read_split(args.data, "train")

    steps_per_epoch = len(images) // (BATCH * world)
    total = args.epochs * steps_per_epoch
    for step in range(total):
        if step % steps_per_epoch == 0:
            # Every rank draws the same order and takes its own part of it.
            batches = torch.randperm(len(images))[rank::world].split(BATCH)
        batch = batches[step % steps_per_epoch]
        loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if rank == 0 and (step + 1) % 20 == 0:
            print(f"step {step + 1}/{total} loss {loss.item():.4f}", flush=True)

    if rank == 0:
        images, labels = read_split(args.data, "t10k")
        print(f"accuracy {(network(images).argmax(1) == labels).float().mean().item():.4f}", flush=True)
        torch.save(network.state_dict(), args.model_dir / "model.pt")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
