"""The jobs whose start and recovery are timed. Each trains one MLP on two pods, and saves to a claim of its name."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from control_plane import Manifest

IMAGE = "localhost/pytorch:bench"
LABEL = "benchmark"
MARK = "TRAINYARD_BENCH_JOB"  # tells a job's processes from all others on the machine
LAYERS, BATCH, CHECKPOINT_PERIOD = [784, 512, 512, 10], 128, 100
SCRIPT, SCRIPT_ARGUMENTS = "torch_resume.py", [str(number) for number in (BATCH, CHECKPOINT_PERIOD, *LAYERS)]

# An image with all of PyTorch takes minutes to load, so IMAGE is empty and has this interpreter mounted.
HOST_FOLDERS = {"system": "/usr", "python": sys.prefix}
HOST_VOLUMES = [{"name": name, "hostPath": {"path": path}} for name, path in HOST_FOLDERS.items()]
HOST_MOUNTS = [{"name": name, "mountPath": path, "readOnly": True} for name, path in HOST_FOLDERS.items()]


def make_image(root: Path) -> None:
    root.chmod(0o755)
    (root / "tmp").mkdir()
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")


def manifest(api: str, kind: str, name: str, **content: object) -> Manifest:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": {LABEL: name}}, **content}


def code(name: str) -> Manifest:
    files = {file: Path(__file__).with_name(file).read_text() for file in (SCRIPT, "torch_mlp.py", "peer.py")}
    return manifest("v1", "ConfigMap", name, data=files)


def environment(name: str) -> list[Manifest]:
    variables = {MARK: name, "OMP_NUM_THREADS": "1"}
    return [{"name": variable, "value": value} for variable, value in variables.items()]


def python_environment(name: str) -> list[Manifest]:
    return [*environment(name), {"name": "PATH", "value": f"{sys.prefix}/bin:/usr/bin"}]


def pod_template(name: str, **spec: object) -> Manifest:
    spread = {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {LABEL: name}},
        "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule",
    }
    return {"metadata": {"labels": {LABEL: name}}, "spec": {"topologySpreadConstraints": [spread], **spec}}


def training_job(name: str, **spec: object) -> Manifest:
    storage = {"inputs": [{"name": "training", "claimName": "fashion-mnist"}], "checkpoints": {"claimName": name}}
    return manifest("trainyard.dev/v1alpha1", "TrainingJob", name, spec={"nodes": 2, **storage, **spec})


def worker(name: str) -> list[Manifest]:
    train = {
        "max_epochs": 1000,
        "dataloader": {"batch_size_per_gpu": BATCH},
        "optimizer": {"type": "SGD", "lr": 0.05, "momentum": 0.9},
        "checkpoint": {"period": {"save_strategy": "by_step", "interval": CHECKPOINT_PERIOD, "max_checkpoint_num": 1}},
        "logging": {"interval": 10},
    }
    configuration = {"model": {"type": "mlp", "layers": LAYERS}, "dataset": {"type": "idx"}, "train": train}
    return [training_job(name, worker=configuration, env=environment(name), podTemplate=pod_template(name))]


def script(name: str, launcher: str) -> list[Manifest]:
    job = training_job(
        name,
        image=IMAGE,
        script={"entryPoint": SCRIPT, "args": SCRIPT_ARGUMENTS, "source": {"configMapName": name}},
        distribution={"launcher": launcher},
        env=python_environment(name),
        podTemplate=pod_template(
            name, containers=[{"name": "trainer", "volumeMounts": HOST_MOUNTS}], volumes=HOST_VOLUMES
        ),
    )
    return [code(name), job]


def indexed_job(name: str, restart_policy: str) -> list[Manifest]:
    volumes = {
        "code": ("/opt/ml/code", {"configMap": {"name": name}}),
        "data": ("/opt/ml/input/data/training", {"persistentVolumeClaim": {"claimName": "fashion-mnist"}}),
        "checkpoints": ("/opt/ml/checkpoints", {"persistentVolumeClaim": {"claimName": name}}),
    }
    torchrun = f"torchrun --nnodes 2 --nproc_per_node 1 --master_addr {name}-0.{name} --master_port 7777"
    index = {"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    container = {
        "name": "trainer",
        "image": IMAGE,
        "command": [*torchrun.split(), f"/opt/ml/code/{SCRIPT}", *SCRIPT_ARGUMENTS],
        "env": [*python_environment(name), {"name": "PET_NODE_RANK", "valueFrom": index}],
        "volumeMounts": [*HOST_MOUNTS, *({"name": key, "mountPath": path} for key, (path, _) in volumes.items())],
    }
    template = pod_template(
        name,
        subdomain=name,
        restartPolicy=restart_policy,
        terminationGracePeriodSeconds=1,
        containers=[container],
        volumes=[*HOST_VOLUMES, *({"name": key, **source} for key, (_, source) in volumes.items())],
    )
    # Counted for the whole Job, the failures of two pods would double its back-off of 10 s.
    limit = {"backoffLimitPerIndex" if restart_policy == "Never" else "backoffLimit": 6}
    job = {"completionMode": "Indexed", "completions": 2, "parallelism": 2, "template": template, **limit}
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {LABEL: name}}
    return [code(name), manifest("v1", "Service", name, spec=service), manifest("batch/v1", "Job", name, spec=job)]


@dataclass
class Side:
    title: str
    manifests: Callable[[str], list[Manifest]]


SIDES = {
    "worker": Side("Trainyard, the worker", worker),
    "script": Side("Trainyard, the script", partial(script, launcher="Image")),
    "native": Side("Trainyard, the script, native launcher", partial(script, launcher="Native")),
    "recreated": Side("Indexed Job, pods recreated", partial(indexed_job, restart_policy="Never")),
    "restarted": Side("Indexed Job, containers restarted", partial(indexed_job, restart_policy="OnFailure")),
}
