"""Running commands against the cluster that `hack/cluster exec` leads to."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from cluster.polling import read

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
SYSTEM = "trainyard-system"
OPERATOR = "trainyard-operator"
HUB = "10.213.0.1"  # where pods and the API server reach the tests

# How long anything may take. It only ends a test that is lost, so it is generous.
PATIENCE = 300


def attempt(*command, input=None, env=None):
    return subprocess.run(
        [str(word) for word in command],
        input=input,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )


def run(*command, **options):
    result = attempt(*command, **options)
    if result.returncode != 0:
        pytest.fail(f"{result.args} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def kubectl(*arguments, **options):
    return run("kubectl", *arguments, **options)


def get(*arguments):
    return json.loads(kubectl("get", *arguments, "-o", "json"))


def create(namespace, *objects):
    items = {"apiVersion": "v1", "kind": "List", "items": objects}
    kubectl("create", "-n", namespace, "-f", "-", input=json.dumps(items))


def until(probe, what, details=str):
    """Returns the first true result of probe()."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what}\n{details()}")
        time.sleep(0.3)
    return result


def processes(pod, program=""):
    """This machine's ids of the processes of a pod, or of those that run one program."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            in_pod = f"pod{pod['metadata']['uid']}" in (folder / "cgroup").read_text()
            if in_pod and (folder / "exe").readlink().name.startswith(program):
                found.append(int(folder.name))
        except OSError:
            continue  # it has ended
    return found


def operator_pods():
    """The operator's pods, the leader first, once all are ready and one leads."""

    def settled():
        objects = get("deployments,leases,pods", "-n", SYSTEM)["items"]
        deployments, leases, pods = ([o for o in objects if o["kind"] == k] for k in ("Deployment", "Lease", "Pod"))
        assert deployments, "the chart is not installed"
        leader = leases and leases[0]["spec"].get("holderIdentity", "").partition("_")[0]
        pods.sort(key=lambda pod: pod["metadata"]["name"] != leader)
        ready = [
            "deletionTimestamp" not in pod["metadata"] and pod["status"].get("containerStatuses", [{}])[0].get("ready")
            for pod in pods
        ]
        whole = ready == [True] * deployments[0]["spec"]["replicas"]
        return whole and pods and pods[0]["metadata"]["name"] == leader and pods

    return until(settled, "the operator", lambda: kubectl("get", "leases,pods", "-n", SYSTEM, "-o", "wide"))


def operator_pod():
    return operator_pods()[0]


def until_whole(node):
    """Waits until the node's kubelet is back in touch, and the node takes pods."""
    lease = f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{node}"
    renewed = read(lease)["spec"]["renewTime"]

    def whole():
        found = read(f"/api/v1/nodes/{node}")
        ready = {"type": "Ready", "status": "True"}.items()
        is_ready = any(ready <= condition.items() for condition in found["status"]["conditions"])
        return is_ready and not found["spec"].get("taints") and read(lease)["spec"]["renewTime"] != renewed

    until(whole, f"{node} to come back")
    operator_pod()


@contextmanager
def operator_away():
    replicas = len(operator_pods())
    try:
        kubectl("scale", "deployment", OPERATOR, "-n", SYSTEM, "--replicas=0")
        until(lambda: not kubectl("get", "pods", "-n", SYSTEM, "-o", "name"), "the operator to go")
        yield
    finally:
        kubectl("scale", "deployment", OPERATOR, "-n", SYSTEM, f"--replicas={replicas}")


def operator_can(*request):
    answer = attempt("kubectl", "auth", "can-i", *request, f"--as=system:serviceaccount:{SYSTEM}:{OPERATOR}")
    return {"yes": True, "no": False}[answer.stdout.strip()]
