"""Seeded faults. The seed fixes their kinds and their order; whom they hit depends on what runs at that moment."""

import os
import signal
import time
from collections import Counter
from contextlib import suppress
from random import Random

from cluster.jobs import name_of
from cluster.kube import OPERATOR, ROOT, SYSTEM, get, processes, run
from cluster.polling import read

SHARES = {
    "kill_rank": 30,
    "delete_pod": 26,
    "freeze_rank": 12,
    "fill_disk": 10,
    "cut_node": 8,
    "stop_store": 6,
    "kill_operator": 3,
    "restart_api_server": 2,
    "lose_node": 2,
}
# These can cost the operator its leader, so they come early and leave one leader a long time to show a leak.
EARLY = {"kill_operator", "restart_api_server", "lose_node"}
LONG_STORM = 50  # faults; a shorter one loses no node, which takes a minute


def plan(seed, count):
    """Each kind at least once."""
    random = Random(seed)
    kinds = [kind for kind in SHARES if kind != "lose_node" or count >= LONG_STORM]
    faults = kinds + random.choices(kinds, [SHARES[kind] for kind in kinds], k=max(count - len(kinds), 0))
    return sorted(faults, key=lambda kind: random.uniform(0.05, 0.4) if kind in EARLY else random.random())


def leader():
    """This machine's id of its process, if there is one."""
    lease = read(f"/apis/coordination.k8s.io/v1/namespaces/{SYSTEM}/leases/{OPERATOR}")
    name = lease["spec"].get("holderIdentity", "").partition("_")[0]
    pod = name and read(f"/api/v1/namespaces/{SYSTEM}/pods/{name}")
    return next(iter(processes(pod, "trainyard-operator")), None) if pod else None


class Storm:
    """Each fault returns whether it found a victim."""

    def __init__(self, seed, count, store):
        self.ahead, self.random, self.store = plan(seed, count), Random(seed), store
        self.done = Counter()
        self.open = {}  # what is broken: when and how it heals

    def blow(self, jobs):
        """The first of the next few faults that can strike."""
        for index, kind in enumerate(self.ahead[:4]):
            if getattr(self, kind)(jobs):
                self.done[self.ahead.pop(index)] += 1
                return

    def heal(self, everything=False):
        for what, (due, cure) in list(self.open.items()):
            if everything or time.monotonic() > due:
                del self.open[what]
                cure()

    def hold(self, what, shortest, longest, cure):
        self.open[what] = (time.monotonic() + self.random.uniform(shortest, longest), cure)
        return True

    def strike(self, jobs, act):
        ranks = [(job, *rank) for job in jobs if job.faults_left for rank in job.ranks()]
        if not ranks:
            return False
        job, pod, pid = self.random.choice(ranks)
        with suppress(ProcessLookupError, FileNotFoundError):  # it has just ended
            act(job, pod, pid)
            job.faults_left -= 1
            return True
        return False

    def kill_rank(self, jobs):
        return self.strike(jobs, lambda job, pod, pid: os.kill(pid, signal.SIGKILL))

    def freeze_rank(self, jobs):
        return self.strike(jobs, lambda job, pod, pid: os.kill(pid, signal.SIGSTOP))

    def delete_pod(self, jobs):
        flags = ["--wait=false", "--ignore-not-found", *self.random.choice([[], [], ["--force", "--grace-period=0"]])]
        return self.strike(jobs, lambda job, pod, pid: job.kubectl("delete", "pod", name_of(pod), *flags))

    def fill_disk(self, jobs):
        def fill(job, pod, pid):
            file = os.open(f"/proc/{pid}/root/opt/ml/checkpoints", os.O_TMPFILE | os.O_WRONLY)
            self.hold(file, 2, 6, lambda: os.close(file))
            disk = os.fstatvfs(file)
            assert disk.f_blocks * disk.f_frsize <= 64 << 20, "this is not the pod's own small disk"
            with suppress(OSError):
                while os.write(file, bytes(1 << 20)):
                    pass

        return self.strike([job for job in jobs if job.has_own_disk], fill)

    def cut_node(self, _, shortest=2, longest=7):
        if "node" in self.open:
            return False
        node = name_of(self.random.choice(get("nodes")["items"]))
        run("ip", "link", "set", node, "down")
        return self.hold("node", shortest, longest, lambda: run("ip", "link", "set", node, "up"))

    def lose_node(self, jobs):
        return self.cut_node(jobs, 45, 55)

    def stop_store(self, _):
        if "store" in self.open:
            return False
        self.store.stop()
        return self.hold("store", 1, 6, self.store.start)

    def kill_operator(self, _):
        if pid := leader():
            os.kill(pid, signal.SIGKILL)
        return pid is not None

    def restart_api_server(self, _):
        self.heal(everything=True)  # or it would all last as long as this does
        run(ROOT / "hack/cluster", "stop", "apiserver")
        run(ROOT / "hack/cluster", "start", "apiserver")
        return True
