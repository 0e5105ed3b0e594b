"""Training that a fault is sure to interrupt, and whose result can be held to an undisturbed run's."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
from cluster.jobs import Job, make_claim
from cluster.kube import processes, run

STEPS_PER_EPOCH = 20


def apart(job):
    """The constraint that puts a job's pods on different nodes."""
    return {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"trainyard.dev/job-name": job}},
        "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
    }


def write_data(folder):
    random = np.random.default_rng(0)
    folder.mkdir()
    np.save(folder / "x_train.npy", random.standard_normal((2 * 32 * STEPS_PER_EPOCH, 32), np.float32))
    np.save(folder / "y_train.npy", random.integers(4, size=2 * 32 * STEPS_PER_EPOCH))


class WorkerJob(Job):
    """The worker on two nodes. It trains without end, on little CPU, until finish() gives it one."""

    @classmethod
    def start(cls, namespace, **policy):
        folder = make_claim(namespace, "work")
        write_data(folder / "data")
        spec = {
            "nodes": 2,
            "worker": cls.configuration(epochs=100_000),
            "resources": {"limits": {"cpu": "100m", "memory": "128Mi"}, "requests": {"memory": "16Mi"}},
            "env": [{"name": "OMP_NUM_THREADS", "value": "1"}],
            "inputs": [{"name": "training", "claimName": "work", "subPath": "data"}],
            "checkpoints": {"claimName": "work", "subPath": "checkpoints"},
            "output": {"claimName": "work"},
            "podTemplate": {"spec": {"topologySpreadConstraints": [apart("job")]}},
            "runPolicy": policy,
        }
        job = cls.submit(namespace, spec)
        job.folder = folder
        job.until_training(1)
        return job

    @staticmethod
    def configuration(epochs):
        # Checkpoints fall within epochs, and momentum and the order of the data must survive them too.
        return {
            "model": {"type": "mlp", "layers": [32, 512, 256, 4]},
            "dataset": {"type": "npy"},
            "train": {
                "max_epochs": epochs,
                "dataloader": {"batch_size_per_gpu": 32},
                "optimizer": {"type": "SGD", "lr": 0.01, "momentum": 0.9},
                "checkpoint": {"period": {"save_strategy": "by_step", "interval": 27, "max_checkpoint_num": 2}},
            },
        }

    def history(self):
        """What rank 0 has printed, in all its pods."""
        return "".join(file.read_text() for file in sorted(self.folder.glob("checkpoints/*.log")))

    def resumed_steps(self):
        return [int(step) for step in re.findall(r"resumed from .* after step (\d+)", self.history())]

    def saved_on_sigterm(self):
        return [int(step) for step in re.findall(r"SIGTERM after step (\d+), which is saved", self.history())]

    def newest_checkpoint(self):
        files = self.folder.glob("checkpoints/iter_*_trainer_state.pth")
        return max((int(file.name.split("_")[1]) for file in files), default=0)

    def until_training(self, number):
        """Waits until this attempt has resumed, if it is not the first, and has saved a checkpoint of its own."""

        def training(status):
            assert status.get("attempt", 1) <= number, self.describe()
            starts = [0, *self.resumed_steps()]
            return status.get("phase") == "Running" and len(starts) == number and self.newest_checkpoint() > starts[-1]

        return self.until(training, f"attempt {number} to train")

    def rank(self, number):
        """This machine's id of its process."""
        [process] = processes(self.pods()[number], "trainyard-worker")
        return process

    def finish(self):
        """Lets it end with its next epoch, checks its weights against an undisturbed run's, and returns its status."""
        self.set_policy(suspend=True)
        self.until_phase("Suspended")
        assert self.saved_on_sigterm(), f"nothing was saved\n{self.history()[-2000:]}\n{self.describe()}"
        stopped = self.saved_on_sigterm()[-1]
        epochs = stopped // STEPS_PER_EPOCH + 2
        self.edit(worker=self.configuration(epochs), runPolicy={"suspend": False})
        expected = self.undisturbed_weights(self.folder / "data", epochs)
        status = self.until_phase("Succeeded")

        assert self.resumed_steps()[-1] == stopped
        model = self.folder / status["modelArtifacts"].removeprefix("pvc://work/")
        same = (model / "model.safetensors").read_bytes() == expected
        assert same, f"the weights differ from an undisturbed run's; it resumed after {self.resumed_steps()}"
        return status

    @classmethod
    def undisturbed_weights(cls, data, epochs):
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            (work / "worker.json").write_text(json.dumps(cls.configuration(epochs)))
            env = {"SM_CHANNEL_TRAINING": str(data), "TRAINYARD_CHECKPOINT_DIR": name}
            worker = ["trainyard-worker", "train", work / "worker.json"]
            run("trainyard-run", "--nproc_per_node", 2, "--no_python", *worker, env=env | {"OMP_NUM_THREADS": "1"})
            return (work / "output/model.safetensors").read_bytes()
