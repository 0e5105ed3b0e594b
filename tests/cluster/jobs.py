"""TrainingJobs as the tests make and watch them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from cluster.kube import OPERATOR, ROOT, SYSTEM, VERSION, attempt, create, get, kubectl, run, until

TOOLBOX = f"localhost/trainyard-toolbox:{VERSION}"


def example(path):
    return yaml.safe_load((ROOT / "examples" / path).read_text())


def shell(script, **spec):
    """The spec of a job that runs this script once in each pod."""
    return {"image": TOOLBOX, "command": ["sh", "-c", script], **spec}


def make_claim(namespace, name):
    """Returns the claim's folder on this machine."""
    return Path(run(ROOT / "hack/cluster", "claim", namespace, name).strip())


def uids(pods):
    return [pod["metadata"]["uid"] for pod in pods]


def trainer(pod):
    return next(container for container in pod["spec"]["containers"] if container["name"] == "trainer")


@dataclass
class Job:
    namespace: str
    name: str

    @classmethod
    def submit(cls, namespace, spec, name="job"):
        manifest = {"apiVersion": "trainyard.dev/v1alpha1", "kind": "TrainingJob", "metadata": {"name": name}}
        create(namespace, manifest | {"spec": spec})
        return cls(namespace, name)

    def kubectl(self, *arguments):
        return kubectl("-n", self.namespace, *arguments)

    def object(self):
        return get("trainingjob", self.name, "-n", self.namespace)

    def pods(self):
        """By node rank, without those that are being deleted."""
        pods = get("pods", "-n", self.namespace, "-l", f"trainyard.dev/job-name={self.name}")["items"]
        pods = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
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
        return get("events", "-n", self.namespace, "--field-selector", selector)["items"]

    def until(self, holds, what):
        """Returns the first status of which holds() is true. A finished job ends the wait, as it changes no more."""

        def probe():
            status = self.object()["status"]
            if holds(status):
                return status
            if status.get("phase") in ("Succeeded", "Failed"):
                pytest.fail(f"the job finished before {what}\n{self.describe()}")
            return None

        return until(probe, what, self.describe)

    def until_phase(self, phase):
        return self.until(lambda status: status.get("phase") == phase, f"the phase {phase}")

    def until_message(self, *words):
        return self.until(lambda status: all(w in status.get("message", "") for w in words), f"a message of {words}")

    def until_metric(self, name, value):
        return self.until(lambda status: status.get("metrics", {}).get(name) == value, f"{name}={value}")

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
        return "\n".join([json.dumps(self.object()["status"], indent=1), *(r.stdout + r.stderr for r in results)])


class GatedJob(Job):
    """Two pods that go on only when the test says so, so that nothing depends on how quick the test is."""

    SCRIPT = """
        cd /opt/ml/checkpoints
        echo "$TRAINYARD_ATTEMPT" >>"starts.$NODE_RANK"
        until [ -e finish ]; do
          if [ -e say ] && ! cmp -s say "said.$NODE_RANK"; then cp say "said.$NODE_RANK"; cat "said.$NODE_RANK"; fi
          sleep 0.2
        done
    """
    METRICS = [{"name": name, "regex": rf"\b{name}=(\S+)"} for name in ("step", "totalSteps", "loss")]

    @classmethod
    def start(cls, namespace):
        folder = make_claim(namespace, "gate")
        job = cls.submit(namespace, shell(cls.SCRIPT, nodes=2, checkpoints={"claimName": "gate"}, metrics=cls.METRICS))
        job.folder = folder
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

    def say(self, line):
        (self.folder / "next").write_text(line + "\n")
        (self.folder / "next").rename(self.folder / "say")

    def finish(self):
        (self.folder / "finish").touch()
        return self.until_phase("Succeeded")
