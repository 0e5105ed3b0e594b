"""The worker's peer for the MLP. It holds the data as bytes on the device, with no DataLoader."""

import gzip
import itertools
import math
import struct
from pathlib import Path

import torch
from peer import Peer


def read_idx(path: Path) -> torch.Tensor:
    with gzip.open(path) as file:
        dimensions = file.read(4)[3]
        shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
        values = bytearray(math.prod(shape))
        view = memoryview(values)
        for start in range(0, len(values), 1 << 20):  # in pieces, so that there is never a second copy
            file.readinto(view[start : start + (1 << 20)])
    return torch.frombuffer(values, dtype=torch.uint8).reshape(shape[0], -1)


def main() -> None:
    peer = Peer()
    images = read_idx(peer.data / "train-images-idx3-ubyte.gz").to(peer.device)
    labels = read_idx(peer.data / "train-labels-idx1-ubyte.gz").flatten().long().to(peer.device)
    modules = []
    for inputs, outputs in itertools.pairwise(peer.configuration["model"]["layers"]):
        modules += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(inplace=True)]
    model = peer.spread(torch.nn.Sequential(*modules[:-1]))
    options = peer.train["optimizer"]
    optimizer = torch.optim.SGD(model.parameters(), lr=options["lr"], momentum=options["momentum"], fused=True)

    steps = peer.train["max_epochs"] * math.ceil(len(images) / peer.global_batch)
    for _ in range(peer.train["max_epochs"]):
        for batch in torch.randperm(len(images), device=peer.device).split(peer.global_batch):
            share = batch[peer.rank :: peer.ranks]
            loss = torch.nn.functional.cross_entropy(model(images.index_select(0, share) / 255), labels[share])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            peer.report(loss, steps)


if __name__ == "__main__":
    main()
