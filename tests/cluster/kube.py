"""Running commands against the cluster that `hack/cluster exec` leads to."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
SYSTEM = "trainyard-system"
OPERATOR = "trainyard-operator"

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


def operator_pod():
    """The operator's pod, once there is exactly one and it is ready."""

    def ready():
        pods = get("pods", "-n", SYSTEM)["items"]
        statuses = [status for pod in pods for status in pod["status"].get("containerStatuses", [])]
        return len(pods) == 1 and statuses and statuses[0]["ready"] and pods[0]

    kubectl("get", "deployment", OPERATOR, "-n", SYSTEM)  # without which there is nothing to wait for
    return until(ready, "the operator")
