"""Writes a folder of valid inputs for each fuzz target, with the real writers of each format where there are any."""

import gzip
import io
import json
import struct
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import yaml
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "tests/compatibility/0.1.0"
TEXT = "It's a naïve test, 12 ☃ 漢字 [MASK] <|endoftext|>\r\n  of tests and testing\n"

LOG = """[rank1]: Traceback (most recent call last):
[rank1]:   File "train.py", line 3, in <module>
[default1]:ValueError: bad shape
[1,mpirank:3,algo-1]<stderr>:torch.OutOfMemoryError: CUDA out of memory
mpirun noticed that process rank 1 with PID 7 on node a exited on signal 9 (Killed).
Root Cause (first observed failure):
[0]:
  rank      : 9 (local_rank: 1)
  exitcode  : -9 (pid: 77)
  traceback : Signal 9 (SIGKILL) received by PID 77
"""

REPLICAS = {"replicas": 2, "template": {"spec": {"containers": [{"name": "pytorch", "image": "a"}]}}}


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def as_bytes(content):
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def files(*contents):
    return b"\n--next--\n".join(map(as_bytes, contents))


def kubeflow(kind, key, roles, command):
    spec = json.loads(json.dumps({role: REPLICAS | {"replicas": count} for role, count in roles.items()}))
    for role in spec.values():
        role["template"]["spec"]["containers"][0] |= {"command": command.split(), "env": [{"name": "A", "value": "b"}]}
    version = "kubeflow.org/" + ("v2beta1" if kind == "MPIJob" else "v1")
    return yaml.safe_dump({"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": {key: spec}})


def imports():
    request = (ROOT / "examples/sagemaker/request.json").read_text()
    return [
        request,
        repr(json.loads(request)),
        kubeflow("PyTorchJob", "pytorchReplicaSpecs", {"Master": 1, "Worker": 2}, "torchrun --nnodes=3 a.py $(A)"),
        kubeflow("MPIJob", "mpiReplicaSpecs", {"Launcher": 1, "Worker": 2}, "mpirun -np 2 -x A python a.py"),
    ]


def tensors():
    values = {"a": torch.ones(2, 3).T, "b": torch.arange(4)[1:], "c": torch.ones(2, dtype=torch.bfloat16)}
    state = {"state": values, "more": [1, 2**40, 0.5, None, True, "text", (1, 2)]}
    return {
        "checkpoint": [
            saved(lambda file, z=z: torch.save(state, file, _use_new_zipfile_serialization=z)) for z in (0, 1)
        ],
        "safetensors": [safetensors.torch.save({name: value.contiguous() for name, value in values.items()})],
    }


def data():
    def npy(array):
        return saved(lambda file: np.save(file, array))

    table = 'a,b,c,d,label\r\n1,2.5,true,"4",0\r\n\r\n5,6,7,8e1,2\r\n'
    images, labels = struct.pack(">4I", 0x803, 3, 2, 2) + bytes(12), struct.pack(">2I", 0x801, 3) + bytes(3)
    arrays = [np.ones((3, 4), np.float32), np.ones((3, 4), np.uint8), np.asfortranarray(np.ones((3, 4), np.float16))]
    return {
        "csv": [table, "\ufeff" + table.replace(",", ";").replace(".", ","), gzip.compress(table.encode(), mtime=0)],
        "npy": [files(npy(array), npy(np.arange(3))) for array in arrays],
        "idx": [files(images, labels), files(gzip.compress(images, mtime=0), labels)],
        "graph": [
            files(f"node,label,split,{columns}\na,0,train,{row}\nb,1,val,{row}\n", "from,to\na,b\n")
            for columns, row in (("x,y", "1,0"), ("words", "0 1"))
        ],
        "jsonl": [(json.dumps({"text": TEXT, "other": [1, {}]}) + "\n") * 2],
        "text": [TEXT],
        "tokens": [
            bytes([7, 0] * 40),
            npy(np.arange(40)),
            struct.pack("<256i", 20240520, 1, 20, *[0] * 253) + bytes(40),
        ],
    }


def tokenizers():
    words, pairs = BertWordPieceTokenizer(), ByteLevelBPETokenizer()
    words.train_from_iterator([TEXT] * 3, show_progress=False)
    pairs.train_from_iterator([TEXT] * 3, special_tokens=["<|endoftext|>"], show_progress=False)
    merges = "#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in json.loads(pairs.to_str())["model"]["merges"])
    return {
        "word-piece-vocabulary": [files("\n".join(sorted(words.get_vocab())), TEXT)],
        "word-piece-json": [files(words.to_str(), TEXT)],
        "byte-pairs-merges": [files(pairs.get_vocab(), merges, TEXT)],
        "byte-pairs-json": [files(pairs.to_str(), TEXT)],
    }


def rendezvous():
    key = struct.pack("<Q", 1) + b"k"
    return (
        struct.pack("<BI", 0, 0x3C85F7CE)
        + b"\1"
        + key * 2
        + b"\6"
        + key[:8]
        + key
        + b"\3"
        + key
        + b"\4"
        + key
        + key[:8]
    )


def seeds():
    manifests = [file.read_text() for file in (ROOT / "examples").rglob("*.yaml")]
    specs = [document.get("spec", {}) for text in manifests for document in yaml.safe_load_all(text)]
    registry = "763104351884.dkr.ecr.us-east-1.amazonaws.com/"
    tags = [
        "pytorch-training:2.8.0-gpu-py312-cu129-ubuntu22.04-sagemaker",
        "pytorch-training-neuronx:2.1.2-neuronx-py310-sdk2.20.2-ubuntu20.04",
        "huggingface-pytorch-training:2.1.0-transformers4.36.0-gpu-py310-cu121-ubuntu20.04",
    ]
    messages = json.loads((RELEASE / "messages.json").read_text())
    return {
        "manifest": manifests + (RELEASE / "manifests.yaml").read_text().split("\n---\n"),
        "import": imports(),
        "image-tag": [registry + tag for tag in tags],
        "configuration": [spec["worker"] for spec in specs if "worker" in spec],
        **{kind: messages[kind + "s"] for kind in ("report", "order", "setup")},
        "api-answer": [
            json.dumps(one, separators=(",", ":")) for one in json.loads((RELEASE / "stored.json").read_text())
        ],
        "rendezvous": [rendezvous()],
        "failure-log": [LOG],
        **tensors(),
        **data(),
        **tokenizers(),
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(as_bytes(content))
