"""What happens to a running job when its pod, its operator or the job itself goes."""

import os
import signal

import pytest
from cluster.jobs import GatedJob, uids
from cluster.kube import kubectl, operator_pod, processes, until

pytestmark = pytest.mark.usefixtures("nodes")


def test_a_deleted_pod_is_replaced_under_a_new_name_free_of_charge(namespace):
    job = GatedJob.start(namespace)
    lost, kept = job.pods()

    job.kubectl("delete", "pod", lost["metadata"]["name"])
    job.until_started(2)
    status = job.finish()

    replacement, survivor = job.pods()
    assert replacement["metadata"]["name"] != lost["metadata"]["name"]
    assert uids([survivor]) == uids([kept])
    assert job.starts() == [[1, 2], [1, 2]]
    assert (status["attempt"], status["restarts"]) == (2, 0)
    assert [(f["reason"], f["pod"]) for f in status["failures"]] == [("Disrupted", lost["metadata"]["name"])]


def test_killing_the_operator_mid_run_changes_nothing(namespace):
    job = GatedJob.start(namespace)
    job.say("loss=0.9")
    before = job.until_metric("loss", "0.9")
    pods = job.pods()
    operator = operator_pod()

    [victim] = processes(operator, "trainyard-operator")
    os.kill(victim, signal.SIGKILL)
    job.say("loss=0.8")
    after = job.until_metric("loss", "0.8")  # only its successor can have heard that

    assert after == before | {"metrics": {"loss": "0.8"}}
    status = job.finish()
    assert (status["attempt"], status["restarts"]) == (1, 0)
    assert job.starts() == [[1], [1]]
    assert uids(job.pods()) == uids(pods)


def test_deleting_a_running_job_leaves_nothing_behind(namespace):
    kinds = set(kubectl("api-resources", "--namespaced", "--verbs=list", "-o", "name").split())
    kinds -= {"events", "events.events.k8s.io"}

    def contents():
        return set(kubectl("get", ",".join(kinds), "-n", namespace, "-o", "name").split())

    job = GatedJob.start(namespace)
    pods = job.pods()
    assert all(processes(pod, "trainyard-run") for pod in pods)
    assert "service/job" in contents()

    job.kubectl("delete", "trainingjob", job.name)

    not_the_jobs = {"configmap/kube-root-ca.crt", "serviceaccount/default", "persistentvolumeclaim/gate"}
    until(lambda: contents() == not_the_jobs, "the job's objects to go", lambda: str(contents()))
    assert [processes(pod) for pod in pods] == [[], []]
