"""The worker through the loss of a node, with no restart to spend. finish() checks its weights."""

import time
from contextlib import contextmanager

import pytest
from cluster.jobs import name_of, uids
from cluster.kube import ROOT, SYSTEM, get, kubectl, operator_pod, processes, run, until, until_whole
from cluster.trainings import WorkerJob

pytestmark = pytest.mark.usefixtures("nodes")

SILENCE_SECONDS = 20


def node_of(pod):
    return pod["spec"]["nodeName"]


@contextmanager
def cordoned(node):
    kubectl("cordon", node)
    try:
        yield
    finally:
        kubectl("uncordon", node)


@contextmanager
def powered_off(node):
    run(ROOT / "hack/cluster", "stop", node)
    try:
        yield
    finally:
        run(ROOT / "hack/cluster", "start", node)
        until_whole(node)


@contextmanager
def cut_off(node):
    run("ip", "link", "set", node, "down")
    try:
        yield
    finally:
        run("ip", "link", "set", node, "up")
        until_whole(node)


def pod_to_lose(job, preferred_node):
    """The job's pod on that node, unless all of the operator is there too; then its other one."""
    operators = {node_of(pod) for pod in get("pods", "-n", SYSTEM)["items"]}
    pods = sorted(job.pods(), key=lambda pod: node_of(pod) != preferred_node)
    return next(pod for pod in pods if operators != {node_of(pod)})


def expect_recovery(job, number, lost, words):
    job.expect_cause(number, "Disrupted", lost, words)
    assert job.until_training(number + 1)["restarts"] == 0
    assert len(job.pods()) == 2
    assert name_of(lost) not in map(name_of, job.pods())


@pytest.fixture
def job(namespace):
    return WorkerJob.start(namespace, maxRestarts=0)


def test_the_worker_outlives_a_node_that_restarts_and_one_that_is_drained(job):
    lost = pod_to_lose(job, node_of(job.pods()[1]))
    with powered_off(node_of(lost)):
        pass
    expect_recovery(job, 1, lost, "node")

    lost = job.pods()[0]
    with cordoned(node_of(lost)):
        selector = "--pod-selector=trainyard.dev/job-name=job,trainyard.dev/node-rank=0"
        kubectl("drain", node_of(lost), "--delete-emptydir-data", selector)
        expect_recovery(job, 2, lost, "Eviction")

    assert job.resumed_steps()[-1:] == job.saved_on_sigterm()
    assert job.finish()["restarts"] == 0


def test_the_worker_outlives_a_node_that_dies(job):
    lost = pod_to_lose(job, node_of(operator_pod()))

    with powered_off(node_of(lost)):
        expect_recovery(job, 1, lost, "its node died or was cut off")

    assert job.finish()["restarts"] == 0


def test_the_worker_outlives_a_node_that_is_cut_off_and_its_old_pod_ends_when_it_is_back(job):
    lost = pod_to_lose(job, node_of(job.pods()[0]))
    began = time.monotonic()

    with cut_off(node_of(lost)):
        job.until_failure(1)
        assert time.monotonic() - began >= SILENCE_SECONDS
        expect_recovery(job, 1, lost, "its node died or was cut off")
        assert processes(lost, "trainyard-worker")
        members = uids(job.pods())

    until(lambda: not processes(lost), "the old pod to end")
    assert job.until_training(2)["restarts"] == 0
    assert uids(job.pods()) == members
    assert job.finish()["restarts"] == 0
