"""The command lines of the distributions, beside those that SageMaker's toolkit builds. Neither is run here."""

import json
import random
import re
import subprocess

import pytest
from oracle.workers import BUILD

P4D = {"instanceType": "ml.p4d.24xlarge"}
COMPILER = {"image": None, "compiler": {}}
OPTIONS = ["-verbose", "--NCCL_DEBUG", "VERSION", "-x", "A=1", "--mca", "orte_base_help_aggregate", "0"]
DLC = "763104351884.dkr.ecr.us-east-1.amazonaws.com/pytorch-training"


def mpi(**fields):
    return {"distribution": {"type": "MPI", **fields}}


def data_parallel(**fields):
    return {"distribution": {"type": "SMDataParallel", **fields}}


XLA = {"distribution": {"type": "TorchXLA"}}
SPECS = {
    "mpi alone": mpi(),
    "mpi on CPUs": mpi() | {"nodes": 2, "processesPerNode": 3, "instanceType": "ml.c5.xlarge"},
    "mpi on eleven nodes": mpi() | {"nodes": 11, "instanceType": "ml.g5.xlarge"},
    "mpi over EFA": mpi(options=OPTIONS) | {"nodes": 2, "instanceType": "ml.p3dn.24xlarge"},
    "mpi with RDMA": mpi(options=["--NCCL_DEBUG=WARN"]) | P4D | {"nodes": 4},
    "mpi with fewer ranks": mpi() | P4D | {"nodes": 2, "hyperparameters": {"sagemaker_mpi_num_processes": 12}},
    "mpi with credentials": mpi() | {"env": [{"name": "AWS_ACCESS_KEY_ID", "value": "made-up"}]},
    "model parallel": mpi(modelParallel={"partitions": 2, "ddp": True, "pipeline": "simple"}) | P4D | {"nodes": 2},
    "model parallel, PyTorch 1": mpi(modelParallel={"partitions": 2}) | P4D | {"image": f"{DLC}:1.13.1-gpu-py39"},
    "model parallel, PyTorch 2": mpi(modelParallel={"partitions": 2}) | P4D | {"image": f"{DLC}:2.0.0-gpu-py310"},
    "model parallel over NCCL": mpi(modelParallel={"partitions": 4, "ddp": True, "ddp_dist_backend": "nccl"}) | P4D,
    "model parallel 2": {"distribution": {"modelParallel": {"tensor_parallel_degree": 2}}} | P4D,
    "data parallel alone": data_parallel() | P4D,
    "data parallel": data_parallel(options=OPTIONS) | P4D | {"nodes": 3},
    "data parallel without EFA": data_parallel() | {"nodes": 2, "instanceType": "ml.p3.16xlarge"},
    "xla alone": XLA | COMPILER | {"instanceType": "ml.g5.12xlarge"},
    "xla": XLA | COMPILER | P4D | {"nodes": 11},
}

VALUES = {
    "pipeline": ["simple", "interleaved", "_only_forward", "Simple", 1],
    "placement_strategy": ["spread", "cluster", "DPT"],
    "optimize": ["speed", "memory", "both"],
    "partitions": [1, 2, 4, 0, "2"],
    "microbatches": [1, 8, 0, 1.5],
    "active_microbatches": [1, 3, 0, 2.5, "1"],
    "auto_partition": [True, False, False, 0, "no"],
    "contiguous": [True, 1, 2],
    "load_partition": [False, "false"],
    "deterministic_server": [True, []],
    "horovod": [True, False, 1],
    "ddp": [True, False, 1, "yes"],
    "ddp_port": [0, 7777, -1, "80"],
    "ddp_dist_backend": ["auto", "nccl"],
    "default_partition": [0, 1, 4, "0"],
    "memory_weight": [0, 0.5, 1, 1.01, -0.1, "1"],
    "partition_file": ["a.pt", 3],
    "prescaled_batch": [True, "anything"],
}


def some_parameters():
    draw = random.Random(1)
    singles = [{key: value} for key, values in VALUES.items() for value in values]
    related = [["ddp", "horovod"], ["ddp", "ddp_port", "ddp_dist_backend"], ["partitions", "default_partition"]]
    related.append(["auto_partition", *related[-1]])
    keys = related * 20 + [draw.sample(list(VALUES), 3) for _ in range(60)]
    return singles + [{key: draw.choice(VALUES[key]) for key in some} for some in keys]


PARAMETERS = some_parameters()


def job(spec, name="job"):
    usual = {
        "image": "own:1",
        "script": {"entryPoint": "train.py"},
        "inputs": [{"name": "training", "claimName": "data"}, {"name": "test", "claimName": "data"}],
        "hyperparameters": {"lr": 1e-5, "n": 3, "name": "a b", "train-file": "x", "fp16": True},
    }
    spec = {key: value for key, value in (usual | spec).items() if value is not None}
    return {"apiVersion": "trainyard.dev/v1alpha1", "kind": "TrainingJob", "metadata": {"name": name}, "spec": spec}


def train(verb, jobs, *flags):
    command = [BUILD / "bin/kubectl-train", verb, "-f", "-", *flags]
    return subprocess.run(command, input="\n---\n".join(map(json.dumps, jobs)), capture_output=True, text=True)


class Rendered:
    """The pod that runs the launcher: the first, or under TorchXLA the last."""

    def __init__(self, spec):
        result = train("render", [job(spec)], "-o", "json", "--region", "us-east-1")
        assert result.returncode == 0, result.stderr
        pods = [item for item in json.loads(result.stdout)["items"] if item["kind"] == "Pod"]
        pod = pods[-1 if spec["distribution"].get("type") == "TorchXLA" else 0]
        trainer = pod["spec"]["containers"][0]
        self.command = trainer["args"][trainer["args"].index("--") + 1 :]
        if self.command[1:3] == ["mpi", "lead"]:
            self.command = self.command[self.command.index("--") + 1 :]
        self.variables = {variable["name"]: variable.get("value") for variable in trainer["env"]}
        self.efa = "vpc.amazonaws.com/efa" in trainer["resources"].get("limits", {})
        setup = json.loads(pod["metadata"]["annotations"]["trainyard.dev/setup"])
        version = re.search(r"training:([\d.]+)", trainer["image"])
        self.question = {
            "nodes": len(pods),
            "node": pods.index(pod),
            "type": spec.get("instanceType", "local"),
            "gpus": int(trainer["resources"].get("limits", {}).get("nvidia.com/gpu", 0)),
            "hyperparameters": json.loads(setup["hyperparameters"]),
            "channels": [channel["name"] for channel in setup["channels"]],
            "env": {variable["name"]: variable["value"] for variable in spec.get("env", [])}
            | ({"SM_DLC_TORCH_VERSION": version[1]} if version else {}),
        }


@pytest.fixture(scope="module")
def ours():
    return {name: Rendered(spec) for name, spec in SPECS.items()}


@pytest.fixture(scope="module")
def theirs(run_with_sagemaker, ours, tmp_path_factory):
    root = tmp_path_factory.mktemp("ml")
    for folder in ("input/config", "code"):
        (root / folder).mkdir(parents=True)
    question = {"jobs": [each.question for each in ours.values()], "parameters": PARAMETERS}
    # In local mode no host is looked up.
    variables = {"SAGEMAKER_BASE_DIR": str(root), "SM_STUDIO_LOCAL_MODE": "true"}
    run_with_sagemaker("sagemaker_runners.py", root, "answer", question=question, **variables)
    answer = json.loads((root / "answer").read_text())
    return dict(zip(ours, answer["jobs"], strict=True)), answer["parameters"]


def with_our_differences(command, efa):
    """Those that docs/distributions.md lists."""
    words = list(command)

    def drop(start):
        at = next(at for at, word in enumerate(words) if word.startswith(start))
        del words[at - 1 : at + 1]

    if words[0] != "mpirun":
        return words
    drop("LD_PRELOAD=")
    if efa:
        drop("NCCL_PROTO=")  # the first; the model parallel library's stays
    if "RDMAV_FORK_SAFE=1" in words:
        drop("RDMAV_FORK_SAFE=")
        if not efa:
            drop("FI_PROVIDER=")
    return words


@pytest.mark.parametrize("name", SPECS)
def test_the_command_line_is_the_toolkits(name, ours, theirs):
    assert ours[name].command == with_our_differences(theirs[0][name]["command"], ours[name].efa)


@pytest.mark.parametrize(("name", "rdma"), [("xla alone", False), ("xla", True)])
def test_torch_xlas_variables_are_the_toolkits(name, rdma, ours, theirs):
    expected = dict(theirs[0][name]["variables"])
    if not rdma:
        del expected["FI_EFA_USE_DEVICE_RDMA"]
    kinds = ("XRT_", "NCCL_", "OFI_", "GPU_", "FI_EFA_")
    assert {key: value for key, value in ours[name].variables.items() if key.startswith(kinds)} == expected


def test_model_parallel_parameters_pass_where_the_sdk_lets_them(theirs):
    assert 0.2 < sum(theirs[1]) / len(PARAMETERS) < 0.8
    result = train("validate", [job(mpi(modelParallel=each), f"j{at}") for at, each in enumerate(PARAMETERS)])
    for at, (parameters, accepted) in enumerate(zip(PARAMETERS, theirs[1], strict=True)):
        verdict = f"/j{at} is valid" if accepted else f" j{at}: spec.distribution.modelParallel."
        assert verdict in result.stdout + result.stderr, parameters
