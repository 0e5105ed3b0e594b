"""The jobs that a storm blows over, and how each must end."""

import functools
import shutil
import time

from cluster import buckets
from cluster.jobs import Job, shell
from cluster.kube import processes
from cluster.trainings import WorkerJob, apart, write_data

EPOCHS = 60
LIFETIME = 900  # seconds; only a job that is stuck lives this long
POLICY = {"maxRestarts": 50, "hangTimeoutSeconds": 12}


@functools.cache
def expected_weights(data):
    return WorkerJob.undisturbed_weights(data, EPOCHS)


class SoakedJob(Job):
    faults_left = 0  # few, since a job that fails again and again backs off for half a minute
    has_own_disk = False

    def start(self, spec):
        self.submit(self.namespace, spec, self.name)
        self.deadline = time.monotonic() + LIFETIME
        self.seen = {}
        return self

    def outcome(self):
        """Its status once it has finished."""
        self.seen |= {pod["metadata"]["uid"]: pod for pod in self.all_pods()}
        status = self.status()
        assert time.monotonic() < self.deadline, f"{self.name} is stuck\n{self.describe()}"
        return status if status.get("phase") in ("Succeeded", "Failed") else None


class Doomed(SoakedJob):
    def begin(self):
        return self.start(shell("sleep 2; echo error: doomed; exit 3", runPolicy={"maxRestarts": 2}))

    def check(self, status):
        assert (status["phase"], status["restarts"], status["failures"][-1]["exitCode"]) == ("Failed", 2, 3), status


class Training(SoakedJob):
    faults_left = 4

    def train(self, claim, **storage):
        self.claim = claim
        if not (claim / "data").exists():
            write_data(claim / "data")
        template = {"terminationGracePeriodSeconds": 10, "topologySpreadConstraints": [apart(self.name)]}
        if self.has_own_disk:
            template["volumes"] = [
                {"name": "trainyard-checkpoints", "emptyDir": {"medium": "Memory", "sizeLimit": "64Mi"}}
            ]
        spec = {
            "nodes": 2,
            "worker": WorkerJob.configuration(EPOCHS),
            "resources": {"limits": {"cpu": "200m" if self.has_own_disk else "100m"}, "requests": {"cpu": "10m"}},
            "env": [{"name": "OMP_NUM_THREADS", "value": "1"}],
            "inputs": [{"name": "training", "claimName": "work", "subPath": "data"}],
            "podTemplate": {"spec": template},
            "runPolicy": POLICY,
        }
        return self.start(spec | storage)

    def ranks(self):
        """Its pods that train, each with this machine's id of its rank."""
        return [(pod, pid) for pod in self.pods() for pid in processes(pod, "trainyard-worker")]

    def check(self, status):
        assert status["phase"] == "Succeeded", self.describe()
        same = self.weights(status["modelArtifacts"]) == expected_weights(self.claim / "data")
        assert same, f"the weights differ from an undisturbed run's\n{self.describe()}"


class OnClaim(Training):
    def begin(self, claim):
        place = {"claimName": "work", "subPath": self.name}
        return self.train(claim, checkpoints=place, output=place)

    def weights(self, artifacts):
        return (self.claim / artifacts.removeprefix("pvc://work/") / "model.safetensors").read_bytes()

    def check(self, status):
        super().check(status)
        assert not list((self.claim / self.name).rglob(".trainyard-partial-*"))
        shutil.rmtree(self.claim / self.name)


class InBucket(Training):
    has_own_disk = True

    def begin(self, claim, store):
        self.store = store
        checkpoints, output = (buckets.place(store, f"{self.name}/{part}") for part in ("checkpoints", "output"))
        return self.train(claim, checkpoints=checkpoints, output=output)

    def weights(self, artifacts):
        return buckets.unpack(self.store, artifacts)["model.safetensors"]
