"""What happens to a running job when its pod, its operator or the job itself goes."""

import os
import signal

import pytest
from cluster.jobs import TOOLBOX, GatedJob, Job, shell, uids
from cluster.kube import OPERATOR, SYSTEM, kubectl, operator_pod, processes, until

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


@pytest.mark.parametrize(
    "pod, cause",
    [
        ({"activeDeadlineSeconds": 10}, "DeadlineExceeded"),
        (
            {
                "containers": [
                    {
                        "name": "trainer",
                        "livenessProbe": {
                            "exec": {"command": ["test", "!", "-e", "/opt/ml/model/sick"]},
                            "periodSeconds": 1,
                        },
                    }
                ]
            },
            "a failed probe",
        ),
    ],
    ids=["deadline", "probe"],
)
def test_a_pod_that_the_kubelet_ends_for_its_own_fault_is_charged(namespace, pod, cause):
    spec = shell("touch /opt/ml/model/sick; sleep 600", runPolicy={"maxRestarts": 0}, podTemplate={"spec": pod})

    status = Job.submit(namespace, spec).until_phase("Failed")

    assert cause in status["message"]
    assert status["attempt"] == 1


def test_a_failed_init_container_leaves_its_last_lines(namespace):
    fetch = {"name": "fetch", "image": TOOLBOX, "command": ["sh", "-c", "echo trying; echo no route; exit 3"]}
    spec = shell("true", runPolicy={"maxRestarts": 0}, podTemplate={"spec": {"initContainers": [fetch]}})

    status = Job.submit(namespace, spec).until_phase("Failed")

    assert status["message"].endswith("exit code 3: init container fetch ended (Error): no route")
    assert status["failures"][0]["logTail"] == "trying\nno route\n"


def test_a_job_finishes_while_the_operator_is_away(namespace):
    job = GatedJob.start(namespace)
    try:
        kubectl("scale", "deployment", OPERATOR, "-n", SYSTEM, "--replicas=0")
        until(lambda: not kubectl("get", "pods", "-n", SYSTEM, "-o", "name"), "the operator to go")
        (job.folder / "finish").touch()
        job.until_pods_end()
        assert job.object()["status"]["phase"] == "Running"
    finally:
        kubectl("scale", "deployment", OPERATOR, "-n", SYSTEM, "--replicas=1")

    assert job.until_phase("Succeeded")["attempt"] == 1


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
