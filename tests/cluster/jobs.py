"""TrainingJobs as the tests make and watch them."""

import json
import secrets
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from cluster.kube import OPERATOR, ROOT, SYSTEM, VERSION, attempt, create, kubectl, processes, run, until
from cluster.polling import read

TOOLBOX = f"localhost/trainyard-toolbox:{VERSION}"


def example(path):
    return yaml.safe_load((ROOT / "examples" / path).read_text())


def shell(script, **spec):
    """The spec of a job that runs this script once in each pod."""
    return {"image": TOOLBOX, "command": ["sh", "-c", script], **spec}


@contextmanager
def new_namespace():
    name = f"test-{secrets.token_hex(4)}"
    kubectl("create", "namespace", name)
    try:
        until(lambda: read(f"/api/v1/namespaces/{name}/serviceaccounts/default"), "the namespace's account")
        yield name
    finally:
        kubectl("delete", "namespace", name, "--wait=false")


@contextmanager
def advertised(nodes, device):
    """Gives each of these nodes one such device, as a device plugin would."""

    def advertise(count):
        patch = {"status": {"capacity": {device: count}, "allocatable": {device: count}}}
        kubectl("patch", "node", *nodes, "--subresource=status", "--type=merge", "-p", json.dumps(patch))

    advertise("1")
    try:
        yield
    finally:
        advertise(None)


def make_claim(namespace, name):
    """Returns the claim's folder on this machine."""
    return Path(run(ROOT / "hack/cluster", "claim", namespace, name).strip())


def uids(pods):
    return [pod["metadata"]["uid"] for pod in pods]


def name_of(pod):
    return pod["metadata"]["name"]


def with_variable(name, pod):
    """This machine's ids of the pod's processes that have this variable."""
    found = []
    for process in processes(pod):
        with suppress(OSError):  # it has ended
            if f"\0{name}=".encode() in b"\0" + Path(f"/proc/{process}/environ").read_bytes():
                found.append(process)
    return found


def true_conditions(status):
    return {condition["type"] for condition in status["conditions"] if condition["status"] == "True"}


def trainer(pod):
    return next(container for container in pod["spec"]["containers"] if container["name"] == "trainer")


@dataclass
class Job:
    namespace: str
    name: str

    @classmethod
    def submit(cls, namespace, spec, name="job", labels=None):
        kind = {"apiVersion": "trainyard.dev/v1alpha1", "kind": "TrainingJob"}
        create(namespace, kind | {"metadata": {"name": name, "labels": labels}, "spec": spec})
        return cls(namespace, name)

    def kubectl(self, *arguments):
        return kubectl("-n", self.namespace, *arguments)

    def object(self):
        """None once it is deleted."""
        return read(f"/apis/trainyard.dev/v1alpha1/namespaces/{self.namespace}/trainingjobs/{self.name}")

    def status(self):
        return self.object()["status"]

    def edit(self, **spec):
        self.kubectl("patch", "trainingjob", self.name, "--type=merge", "-p", json.dumps({"spec": spec}))

    def set_policy(self, **policy):
        self.edit(runPolicy=policy)

    def all_pods(self):
        query = f"labelSelector=trainyard.dev/job-name={self.name}"
        return read(f"/api/v1/namespaces/{self.namespace}/pods?{query}")["items"]

    def pods(self):
        """By node rank, without those that are being deleted."""
        pods = [pod for pod in self.all_pods() if "deletionTimestamp" not in pod["metadata"]]
        return sorted(pods, key=lambda pod: int(pod["metadata"]["labels"]["trainyard.dev/node-rank"]))

    def logs(self):
        """By node rank. A job can be quicker than its kubelet, which serves a log only once it has seen the start."""

        def started():
            states = [pod["status"].get("containerStatuses", [{}])[0].get("state", {}) for pod in self.pods()]
            return all("running" in state or "terminated" in state for state in states)

        until(started, "the kubelets to report the containers", self.describe)
        return [self.kubectl("logs", pod["metadata"]["name"], "-c", "trainer") for pod in self.pods()]

    def events(self):
        selector = f"involvedObject.kind=TrainingJob,involvedObject.name={self.name}"
        return read(f"/api/v1/namespaces/{self.namespace}/events?fieldSelector={selector}")["items"]

    def until(self, holds, what):
        """Returns the first status of which holds() is true. A finished job ends the wait, as it changes no more."""

        def probe():
            status = self.object()["status"]
            if holds(status):
                return status
            if status.get("phase") in ("Succeeded", "Failed"):
                pytest.fail(f"the job finished before {what}\n{self.describe()}")
            return None

        status = until(probe, what, self.describe)
        if (
            status.get("phase") == "Running"
        ):  # a job can be quicker than its kubelets, whose word most tests go on to read
            until(lambda: all(pod["status"]["phase"] != "Pending" for pod in self.members(status)), "its pods' status")
        return status

    def members(self, status):
        return [pod for pod in self.pods() if name_of(pod) in status["members"]]

    def until_phase(self, phase):
        return self.until(lambda status: status.get("phase") == phase, f"the phase {phase}")

    def until_message(self, *words):
        return self.until(lambda status: all(w in status.get("message", "") for w in words), f"a message of {words}")

    def until_metric(self, name, value):
        return self.until(lambda status: status.get("metrics", {}).get(name) == value, f"{name}={value}")

    def until_event(self, reason, *words):
        def found():
            events = [event for event in self.events() if event["reason"] == reason]
            return next((event for event in events if all(word in event["message"] for word in words)), None)

        return until(found, f"an event {reason} of {words}", self.describe)

    def until_failure(self, number):
        """Returns the cause that ended this attempt."""

        def cause(status):
            return next((failure for failure in status.get("failures", []) if failure["attempt"] == number), None)

        return cause(self.until(cause, f"attempt {number} to end"))

    def expect_cause(self, number, reason, pod, words, **fields):
        """Waits for this attempt to end, and checks what the status and the event say of it."""
        failure = self.until_failure(number)
        expected = {"reason": reason, "pod": name_of(pod), "node": pod["spec"]["nodeName"], **fields}
        assert {key: failure.get(key) for key in expected} == expected, self.describe()
        assert words in failure["message"]
        status = self.status()
        final = status["phase"] == "Failed" and status["attempt"] == number
        line = (name_of(pod), expected["node"], failure["message"])
        event = self.until_event("Failed" if final else "Restarting", *line)
        assert event["type"] == "Warning"
        assert not final or event["message"] == status["message"]
        return failure

    def until_gone(self, pods):
        names = set(map(name_of, pods))
        until(lambda: names.isdisjoint(map(name_of, self.all_pods())), f"{names} to go", self.describe)

    def until_no_pods(self):
        until(lambda: not self.all_pods(), "the pods to go", self.describe)

    def until_pods_end(self):
        def ended():
            pods = self.pods()
            return all(pod["status"]["phase"] in ("Succeeded", "Failed") for pod in pods) and pods

        return until(ended, "the pods to end", self.describe)

    def describe(self):
        selector = f"trainyard.dev/job-name={self.name}"
        commands = [
            ["-n", self.namespace, "get", "pods", "-o", "wide"],
            ["-n", self.namespace, "events"],
            ["-n", self.namespace, "logs", "-l", selector, "--all-containers", "--prefix", "--tail=40"],
            ["-n", SYSTEM, "logs", f"deployment/{OPERATOR}", "--tail=20"],
        ]
        results = [attempt("kubectl", *command) for command in commands]
        status = (self.object() or {}).get("status")
        return "\n".join([json.dumps(status, indent=1), *(r.stdout + r.stderr for r in results)])


class GatedJob(Job):
    """Two pods that go on only when the test says so, so that nothing depends on how quick the test is."""

    SCRIPT = """
        cd /opt/ml/checkpoints
        echo "$TRAINYARD_ATTEMPT" >>"starts.$NODE_RANK"
        until [ -e finish ]; do
          if [ -e say ] && ! cmp -s say "said.$NODE_RANK"; then cp say "said.$NODE_RANK"; cat "said.$NODE_RANK"; fi
          if [ -e "crash.$NODE_RANK" ]; then
            code=$(cat "crash.$NODE_RANK"); rm "crash.$NODE_RANK"; echo "error: told to crash"; exit "$code"
          fi
          sleep 0.2
        done
    """
    METRICS = [{"name": name, "regex": rf"\b{name}=(\S+)"} for name in ("step", "totalSteps", "loss")]

    @classmethod
    def apply(cls, namespace, prelude="", name="job", labels=None, **changes):
        """The prelude is shell code that each attempt begins with."""
        folder = make_claim(namespace, name)
        spec = shell(prelude + cls.SCRIPT, nodes=2, checkpoints={"claimName": name}, metrics=cls.METRICS)
        job = cls.submit(namespace, spec | changes, name, labels)
        job.folder = folder
        return job

    @classmethod
    def start(cls, namespace, prelude="", **changes):
        job = cls.apply(namespace, prelude, **changes)
        job.until_started(1)
        return job

    def starts(self):
        """The attempts that each node rank has begun."""
        files = [self.folder / f"starts.{rank}" for rank in range(2)]
        return [[int(word) for word in file.read_text().split()] if file.exists() else [] for file in files]

    def until_started(self, number):
        def started(status):
            return status.get("phase") == "Running" and all(number in attempts for attempts in self.starts())

        return self.until(started, f"attempt {number} on both nodes")

    def put(self, name, line):
        (self.folder / "next").write_text(line + "\n")
        (self.folder / "next").rename(self.folder / name)

    def say(self, line):
        self.put("say", line)

    def crash(self, node_rank, code=1):
        self.put(f"crash.{node_rank}", str(code))

    def finish(self):
        (self.folder / "finish").touch()
        return self.until_phase("Succeeded")
