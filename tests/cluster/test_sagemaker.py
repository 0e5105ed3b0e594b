"""Scripts and requests written for SageMaker, and jobs whose files are in a bucket."""

import io
import json
import re

import numpy as np
import pytest
import yaml
from cluster.buckets import SECRET, pack, place, serve, share_keys, unpack
from cluster.jobs import Job, name_of, shell, trainer, uids
from cluster.kube import ROOT, create, get, kubectl, run, until
from cluster.trainings import STEPS_PER_EPOCH, WorkerJob, apart

pytestmark = [pytest.mark.usefixtures("nodes", "store", "pytorch", "tmp_path"), pytest.mark.side_by_side]

EXAMPLE = ROOT / "examples/sagemaker"
NOT_ROOT = {"spec": {"securityContext": {"runAsUser": 1000, "runAsGroup": 1000}}}

# Put before the example, so that the first attempt is still there when its pod is deleted.
PAUSE = """
import os, signal, torch
def save_and_pause(state, path, save=torch.save):
    save(state, path)
    if os.environ["TRAINYARD_ATTEMPT"] == "1" and state.get("epoch") == 3:
        print("paused", flush=True)
        signal.pause()
torch.save = save_and_pause
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("store")) as started:
        yield started


def saved(array, write=np.save):
    data = io.BytesIO()
    write(data, array)
    return data.getvalue()


def blobs(random, count):
    """Rows of a label and three features that tell it."""
    labels = random.integers(3, size=count)
    return np.column_stack([labels, 4 * np.eye(3)[labels] + random.standard_normal((count, 3))])


def import_job(text, *flags):
    return yaml.safe_load(run("kubectl-train", "import", "-", *flags, input=text))


def expect_no_credential(job, store):
    everything = json.dumps([job.object(), job.events(), job.all_pods(), job.logs()]) + job.describe()
    assert store.secret_key not in everything
    assert store.access_key not in everything


def test_an_imported_request_reads_s3_on_two_nodes_survives_a_deleted_pod_and_leaves_its_model(
    namespace, store, pytorch
):
    random = np.random.default_rng(0)
    parts = [f"part-{number}.csv" for number in range(5)]
    for part in parts:
        store.put(f"data/{part}", saved(blobs(random, 200), lambda file, rows: np.savetxt(file, rows, delimiter=",")))
    store.put("code/sourcedir.tar.gz", pack({"classifier.py": PAUSE + (EXAMPLE / "classifier.py").read_text()}))
    share_keys(store, namespace)
    request = (EXAMPLE / "request.json").read_text().replace("s3://my-bucket/", store.uri())
    manifest = import_job(request, "--secret", SECRET)
    # These nodes are no c5.xlarge, and cannot pull the image.
    assert manifest["spec"].pop("instanceType") == "ml.c5.xlarge"
    template = {"spec": pytorch["podTemplate"]["spec"] | {"topologySpreadConstraints": [apart("classifier")]}}
    manifest["spec"] |= pytorch | {"podTemplate": template}
    create(namespace, manifest)
    job = Job(namespace, "classifier")

    job.until(lambda s: s.get("progress", {}).get("epoch") == 3, "epoch 3")
    until(lambda: "paused" in job.logs()[0], "the pause", job.describe)
    first, second = job.pods()
    assert first["spec"]["nodeName"] != second["spec"]["nodeName"]
    job.kubectl("delete", "pod", name_of(first), "--wait=false")  # which has the only checkpoint
    status = job.until_phase("Succeeded")

    assert (status["attempt"], status["restarts"], status["failures"][0]["reason"]) == (2, 0, "Disrupted")
    assert uids(job.pods())[1] == second["metadata"]["uid"]
    logs = job.logs()
    assert all("resuming after 3 epochs" in log for log in logs), logs
    shares = [re.findall(rf"algo-{rank + 1} reads (.*)", log)[-1].split() for rank, log in enumerate(logs)]
    assert all(shares) and sorted(shares[0] + shares[1]) == parts
    run_name = f"classifier-{job.object()['metadata']['uid'][:8]}"
    assert status["modelArtifacts"] == store.uri(f"runs/{run_name}/output/model.tar.gz")
    import torch  # it takes seconds, so not while tests are collected

    weights = torch.load(io.BytesIO(unpack(store, status["modelArtifacts"])["model.pt"]))
    network = torch.nn.Sequential(torch.nn.Linear(3, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))
    network.load_state_dict(weights)
    rows = torch.tensor(blobs(random, 500), dtype=torch.float32)
    assert (network(rows[:, 1:]).argmax(1) == rows[:, 0]).float().mean() > 0.95
    expect_no_credential(job, store)

    listed = get("tyj,pods", "-n", namespace, "-l", "trainyard.dev/experiment=classifiers")["items"]
    assert [item["kind"] for item in listed] == ["TrainingJob", "Pod", "Pod"]
    exported = run("kubectl-train", "export", "-n", namespace, "classifier")
    description = json.loads(exported)
    assert description["TrainingJobStatus"] == "Completed"
    assert description["ModelArtifacts"]["S3ModelArtifacts"] == status["modelArtifacts"]
    twin = import_job(exported) | {"metadata": {"name": "twin"}}
    twin = kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", input=json.dumps(twin))
    assert json.loads(twin)["spec"] == job.object()["spec"]


def test_a_failed_upload_neither_retrains_nor_loses_the_model(namespace, tmp_path):
    with serve(tmp_path / "store") as store:
        share_keys(store, namespace)
        script = 'echo "attempt $TRAINYARD_ATTEMPT" >"$SM_MODEL_DIR/$SM_CURRENT_HOST"'
        store.stop()
        job = Job.submit(namespace, shell(script, nodes=2, output=place(store, "runs"), podTemplate=NOT_ROOT))

        assert job.until_message("Trained", "the model", "refused")["phase"] == "Running"
        job.set_policy(suspend=True, maxRuntimeSeconds=1)
        generation = job.object()["metadata"]["generation"]
        job.until(lambda status: status["observedGeneration"] == generation, "the operator to see that")
        store.start()
        status = job.until_phase("Succeeded")

        assert status["attempt"] == 1
        assert unpack(store, status["modelArtifacts"]) == {"algo-1": b"attempt 1\n", "algo-2": b"attempt 1\n"}
        expect_no_credential(job, store)


def test_an_input_that_is_not_there_fails_the_job_without_a_retry(namespace, store):
    share_keys(store, namespace)
    job = Job.submit(namespace, shell("true", nodes=2, inputs=[{"name": "training", **place(store, "nothing/")}]))

    status = job.until_phase("Failed")

    assert (status["attempt"], status["restarts"]) == (1, 0)
    assert "input training" in status["message"]
    assert store.uri("nothing") in status["message"]
    job.until_pods_end()


def test_a_restricted_worker_resumes_from_a_bucket_and_ends_with_an_undisturbed_runs_weights(
    namespace, store, tmp_path
):
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    share_keys(store, namespace)
    random, rows = np.random.default_rng(0), 2 * 32 * STEPS_PER_EPOCH
    data = {"x_train.npy": random.standard_normal((rows, 32), np.float32), "y_train.npy": random.integers(4, size=rows)}
    (tmp_path / "data").mkdir()
    for name, array in data.items():
        np.save(tmp_path / "data" / name, array)
        store.put(f"arrays/{name}", saved(array))
    spec = {
        "nodes": 2,
        "worker": WorkerJob.configuration(epochs=100_000),
        "resources": {"limits": {"cpu": "300m"}, "requests": {"cpu": "10m"}},
        "env": [{"name": "OMP_NUM_THREADS", "value": "1"}],
        "inputs": [{"name": "training", **place(store, "arrays")}],
        "checkpoints": place(store, "worker/checkpoints"),
        "output": {**place(store, "worker"), "compression": "None"},
    }
    job = WorkerJob.submit(namespace, spec)
    job.folder = tmp_path

    job.until(lambda status: status.get("progress", {}).get("step", 0) > 0, "a step")
    job.set_policy(suspend=True)
    job.until_phase("Suspended")
    names = " ".join(store.list("worker/checkpoints/iter_"))
    stopped = max(map(int, re.findall(r"iter_(\d+)_trainer_state", names)))
    epochs = stopped // STEPS_PER_EPOCH + 2
    job.edit(worker=WorkerJob.configuration(epochs), runPolicy={"suspend": False})
    status = job.until_phase("Succeeded")

    assert re.search(rf"resumed from .* after step {stopped}\b", job.logs()[0])
    weights = store.get(status["modelArtifacts"].removeprefix(store.uri()) + "/model.safetensors")
    same = weights == job.undisturbed_weights(job.folder / "data", epochs)
    assert same, f"the weights differ from an undisturbed run's; it resumed after {stopped}"


def test_a_script_without_root_gets_its_hyperparameters_and_hosts_and_its_failure_file_is_the_message(namespace):
    script = """#!/bin/sh
        set -e
        [ "$SM_CURRENT_HOST" = algo-2 ] || exec sleep 1000
        printf '[%s]' "$@"; echo
        echo "variables: $SM_HP_OPT $SM_HOSTS"
        echo "first host: $(awk '$0 ~ /algo-1/ { print $1 }' /etc/hosts)"
        echo "the learning rate is too high" >"$SM_OUTPUT_DIR/failure"
        exit 3
    """
    create(namespace, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "code"}, "data": {"a.sh": script}})
    spec = {
        "nodes": 2,
        "image": shell("")["image"],
        "script": {"entryPoint": "a.sh", "source": {"configMapName": "code"}},
        "hyperparameters": {"eps": 1e-5, "fp16": True, "n": 3, "none": None, "opt": {"b": 2}, "say": "$(id) a  b"},
        "scratch": {"size": "100Mi"},
        "podTemplate": NOT_ROOT,
        "runPolicy": {"maxRestarts": 0},
    }
    job = Job.submit(namespace, spec)

    status = job.until_phase("Failed")

    assert "the learning rate is too high" in status["message"]
    first = job.pods()[0]
    assert trainer(first)["resources"]["requests"]["ephemeral-storage"] == "100Mi"
    log = job.logs()[1]
    assert "[--eps][1e-05][--fp16][True][-n][3][--none][][--opt][b=2][--say][$(id) a  b]\n" in log
    assert 'variables: {"b":2} ["algo-1","algo-2"]\n' in log
    assert re.search(r"first host: 10\.\d+\.\d+\.\d+\n", log)
