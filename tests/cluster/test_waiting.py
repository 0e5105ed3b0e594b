"""A job that cannot start says why, and starts once it can."""

import json

import pytest
from cluster.jobs import Job, example, shell, trainer
from cluster.kube import get, kubectl, until

pytestmark = pytest.mark.usefixtures("nodes")

P4D_DEVICES = {"nvidia.com/gpu": "8", "vpc.amazonaws.com/efa": "4"}


@pytest.fixture
def describe_nodes(nodes):
    """A function that gives the nodes an instance type and devices, as a cloud and its device plugins would."""

    def describe(instance_type, devices):
        labels = {"node.kubernetes.io/instance-type": instance_type}
        patch = {"metadata": {"labels": labels}, "status": {"capacity": devices, "allocatable": devices}}
        kubectl("patch", "node", *nodes, "--subresource=status", "--type=merge", "-p", json.dumps(patch))

    yield describe
    describe(None, dict.fromkeys(P4D_DEVICES))


def test_a_p4d_job_says_what_it_waits_for_and_runs_once_nodes_advertise_it(namespace, nodes, describe_nodes):
    spec = {key: example("p4d.yaml")["spec"][key] for key in ("nodes", "instanceType")}
    spec["resources"] = {"requests": {"cpu": "10m", "memory": "16Mi"}}
    job = Job.submit(namespace, shell('echo "$NPROC_PER_NODE processes over $FI_PROVIDER"', **spec))

    status = job.until_message("node affinity/selector", "p4d.24xlarge", *P4D_DEVICES)
    assert status["phase"] == "Pending"

    describe_nodes("p4d.24xlarge", {"nvidia.com/gpu": "8"})
    job.until_message("Insufficient vpc.amazonaws.com/efa")

    describe_nodes("p4d.24xlarge", P4D_DEVICES)
    job.until_phase("Succeeded")
    for pod, log in zip(job.pods(), job.logs(), strict=True):
        assert P4D_DEVICES.items() <= trainer(pod)["resources"]["limits"].items()
        assert "8 processes over efa" in log
    assert sorted(pod["spec"]["nodeName"] for pod in job.pods()) == nodes


def test_the_pull_error_of_a_bad_image_is_in_the_message(namespace):
    job = Job.submit(namespace, shell("true", image="localhost/mistyped:1"))

    status = job.until_message("localhost/mistyped:1", "connection refused")

    assert status["phase"] == "Pending"


def test_a_quota_that_refuses_a_pod_is_in_the_message_until_it_is_lifted(namespace):
    kubectl("create", "quota", "one-pod", "--hard=pods=1", "-n", namespace)
    until(lambda: get("quota", "one-pod", "-n", namespace)["status"].get("used"), "the quota to count")
    job = Job.submit(namespace, shell("true", nodes=2))

    assert job.until_message("exceeded quota: one-pod")["phase"] == "Pending"

    job.kubectl("delete", "quota", "one-pod")
    assert job.until_phase("Succeeded")["restarts"] == 0


def test_an_unknown_instance_type_fails_before_any_pod_exists(namespace):
    job = Job.submit(namespace, shell("true", instanceType="ml.p4d.24xlarg"))

    status = job.until_phase("Failed")

    assert "p4d.24xlarge" in status["message"]
    assert {c["reason"] for c in status["conditions"] if c["type"] == "Failed"} == {"InvalidSpec"}
    assert job.pods() == []
