"""Runs trainyard-worker as a user would, on small data that the tests make."""

import gzip
import json
import os
import re
import socket
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch
from oracle import tensor_files

BUILD = Path(os.environ.get("TRAINYARD_BUILD", Path(__file__).parents[2] / "build")).resolve()
WORKER = BUILD / "bin/trainyard-worker"
LAYERS = [36, 48, 20, 5]
PATIENCE = 90  # seconds; only a hang takes this long


def write_idx(path, values):
    content = struct.pack(f">HBB{values.dim()}I", 0, 8, values.dim(), *values.shape) + tensor_files.raw(values)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def write_split(folder, name, count, seed, suffix=""):
    """Noisy pictures with a bright row for the label. Returns them as the model sees them."""
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(LAYERS[-1], (count,), generator=generator)
    images = torch.randint(200, (count, 6, 6), generator=generator, dtype=torch.uint8)
    images[torch.arange(count), labels] += 55
    folder.mkdir(exist_ok=True)
    write_idx(folder / f"{name}-images-idx3-ubyte{suffix}", images)
    write_idx(folder / f"{name}-labels-idx1-ubyte{suffix}", labels.to(torch.uint8))
    return images.flatten(1) / 255, labels


def torch_model(layers=LAYERS):
    modules = []
    for inputs, outputs in zip(layers, layers[1:], strict=False):
        modules += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*modules[:-1])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fields(output, kind):
    """The name=value pairs of each line that starts with `kind`."""
    return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in output.splitlines() if line.startswith(f"{kind} ")]


@dataclass
class Ended:
    code: int
    output: str
    errors: str

    @property
    def cause(self):
        assert self.code > 0, self
        return self.errors.splitlines()[-1]


def end(process):
    output, errors = process.communicate(timeout=PATIENCE)
    return Ended(process.returncode, output, errors)


def read_until(process, text):
    for line in process.stdout:
        if text in line:
            return
    raise AssertionError(f"no line with {text!r}: {end(process)}")


class Job:
    """A configuration to change at will, and a folder for each rank, as pods have."""

    def __init__(self, folder, data, device):
        self.folder, self.device, self.processes = folder, device, []
        self.command, self.flags = "train", []
        self.train = {
            "max_epochs": 2,
            "dataloader": {"batch_size_per_gpu": 32},
            "optimizer": {"type": "SGD", "lr": 0.05, "momentum": 0.9},
        }
        self.configuration = {
            "model": {"type": "mlp", "layers": LAYERS},
            "dataset": {"type": "idx", "path": str(data)},
            "train": self.train,
            "evaluation": {"metrics": ["accuracy"]},
        }
        self.work_dir = self.home(0) / "work_dir"

    def home(self, rank):
        home = self.folder / f"rank{rank}"
        home.mkdir(parents=True, exist_ok=True)
        return home

    def written(self, rank=0):
        path = self.home(rank) / "configuration.json"
        path.write_text(json.dumps(self.configuration))
        return path

    def start_one(self, rank=0, launcher=(), stdout=subprocess.PIPE, **environment):
        process = subprocess.Popen(
            [*launcher, WORKER, self.command, self.written(rank), "--device", self.device, *map(str, self.flags)],
            cwd=self.home(rank),
            env=os.environ | {"OMP_NUM_THREADS": "1"} | {name: str(value) for name, value in environment.items()},
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def start_rank(self, rank, ranks, port, **environment):
        environment |= {"RANK": rank, "WORLD_SIZE": ranks, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        if self.device == "cuda" and torch.cuda.device_count() >= ranks:
            environment |= {"LOCAL_RANK": rank, "NCCL_SOCKET_IFNAME": "lo"}
        elif self.device == "cuda":
            # NCCL refuses two ranks on one GPU unless it takes them for two hosts.
            environment |= {"NCCL_HOSTID": f"host{rank}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": 1}
        return self.start_one(rank, **environment)

    def start(self, ranks, **environment):
        """Rank 0 starts last, so the others have to wait for its store."""
        port = free_port()
        return [self.start_rank(rank, ranks, port, **environment) for rank in reversed(range(ranks))][::-1]

    def run(self, ranks=1, **environment):
        """Returns what rank 0 printed."""
        ended = [end(process) for process in self.start(ranks, **environment)]
        assert all(rank.code == 0 for rank in ended), ended
        return ended[0].output

    def refusal(self, **environment):
        return end(self.start_one(**environment)).cause

    def weights(self):
        return tensor_files.load(self.work_dir / "output/model.safetensors")

    def metrics(self):
        return json.loads((self.work_dir / "output/metrics.json").read_text())

    def load(self, name):
        return torch.load(self.work_dir / name, weights_only=True)

    def names(self, pattern):
        return sorted(path.name for path in self.work_dir.glob(pattern))

    def log(self, mode=None):
        lines = [json.loads(line) for name in self.names("*.log.json") for line in (self.work_dir / name).open()]
        return [line for line in lines if mode in (None, line["mode"])]

    def log_every_step(self):
        self.train["logging"] = {"interval": 1, "rounding_digits": 9}

    def losses(self):
        return [line["loss"] for line in self.log("train")]

    def split(self, partitions, microbatches):
        self.flags = ["--partitions", partitions, "--microbatches", microbatches]

    def start_from(self, model):
        torch.save(model.state_dict(), self.home(0).parent / "start.pth")
        self.configuration["model"]["weights"] = str(self.folder / "start.pth")

    def evaluate(self, checkpoint, ranks=1):
        self.command, self.flags = "evaluate", [*self.flags, "--checkpoint", checkpoint]
        return json.loads(self.run(ranks))

    def fed(self, steps):
        """The first steps' inputs, with the logits of the untrained model."""
        path = self.folder / "fed.safetensors"
        subprocess.run([BUILD / "tests/model_driver", self.written(), str(steps), path], check=True)
        tensors = [(*name.split("."), tensor) for name, tensor in tensor_files.load(path).items()]
        return [{name: tensor for at, name, tensor in tensors if int(at) == step} for step in range(steps)]

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                process.terminate()  # first, so that a launcher takes its ranks along
                try:
                    process.wait(5)
                except subprocess.TimeoutExpired:
                    process.kill()
            process.wait()
