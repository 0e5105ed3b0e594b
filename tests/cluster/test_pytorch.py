"""Jobs that run under PyTorch's own torchrun."""

import pytest
import yaml
from cluster.jobs import Job, make_claim, trainer
from cluster.kube import ROOT, create, kubectl

pytestmark = pytest.mark.usefixtures("nodes")


def make_code(namespace, text):
    code = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "code"}, "data": {"train.py": text}}
    create(namespace, code)


def test_the_ddp_example_trains_under_torchrun_on_two_pods(namespace, models, pytorch):
    objects = {o["kind"]: o for o in yaml.safe_load_all(kubectl("kustomize", ROOT / "examples/pytorch-ddp"))}
    objects["TrainingJob"]["spec"] |= pytorch
    create(namespace, *objects.values())
    job = Job(namespace, "pytorch-ddp")

    status = job.until_phase("Succeeded")

    assert status["restarts"] == 0
    for rank, (pod, log) in enumerate(zip(job.pods(), job.logs(), strict=True)):
        assert "-- torchrun --nnodes 2 --nproc_per_node 1 " in " ".join(trainer(pod)["args"])
        assert f"rank {rank} of 2" in log
    assert (status["progress"]["step"], status["progress"]["totalSteps"]) == (300, 300)
    assert float(status["metrics"]["accuracy"]) > 0.75
    assert (models / status["modelArtifacts"].removeprefix("pvc://models/") / "model.pt").stat().st_size > 4 * 784 * 128


def test_a_bare_torchrun_command_forms_one_world_of_two(namespace, pytorch):
    make_code(
        namespace,
        "import torch, torch.distributed as dist\n"
        "dist.init_process_group('gloo')\n"
        "total = torch.tensor(10 ** dist.get_rank())\n"
        "dist.all_reduce(total)\n"
        "print(f'rank {dist.get_rank()} of {dist.get_world_size()} has {total}')\n"
        "dist.destroy_process_group()\n",
    )
    code = {"name": "code", "configMapName": "code", "mountPath": "/opt/ml/code"}
    job = Job.submit(namespace, pytorch | {"nodes": 2, "command": ["torchrun", "train.py"], "inputs": [code]})

    assert job.until_phase("Succeeded")["restarts"] == 0

    first, second = job.logs()
    assert "rank 0 of 2 has 11" in first
    assert "rank 1 of 2 has 11" in second


def test_a_job_fails_exactly_at_max_restarts_and_names_the_rank_its_exit_code_and_last_lines(namespace, pytorch):
    make_code(
        namespace,
        "import os, signal, sys\n"
        "if os.environ['RANK'] != '3':\n"
        "    signal.pause()\n"
        "attempt = os.environ['TRAINYARD_ATTEMPT']\n"
        "with open('/opt/ml/checkpoints/attempts', 'a') as file:\n"
        "    print(attempt, file=file)\n"
        "print(f'last words of attempt {attempt}')\n"
        "sys.exit(42)\n",
    )
    folder = make_claim(namespace, "record")
    spec = {
        "nodes": 2,
        "processesPerNode": 2,
        "script": {"entryPoint": "train.py", "source": {"configMapName": "code"}},
        "checkpoints": {"claimName": "record"},
        "runPolicy": {"maxRestarts": 2},
    }
    job = Job.submit(namespace, pytorch | spec)

    status = job.until_phase("Failed")
    pods = job.until_pods_end()

    assert (folder / "attempts").read_text().split() == ["1", "2", "3"]
    assert (status["attempt"], status["restarts"]) == (3, 2)
    assert [(f["attempt"], f["reason"], f["rank"], f["exitCode"]) for f in status["failures"]] == [
        (attempt, "ProgramError", 3, 42) for attempt in (1, 2, 3)
    ]
    last = status["failures"][-1]
    assert (last["pod"], last["node"]) == (pods[1]["metadata"]["name"], pods[1]["spec"]["nodeName"])
    assert "last words of attempt 3" in last["logTail"]
    assert "rank 3" in status["message"].lower()
    assert " 42" in status["message"]
    assert "last words of attempt 1" in job.logs()[1]
