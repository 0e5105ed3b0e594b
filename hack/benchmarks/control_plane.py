"""A new control plane without nodes, with the operator as a process beside it."""

import http.client
import json
import os
import re
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

Manifest = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("BUILD", ROOT / "build")) / "bin"
CLUSTER = str(ROOT / "hack/cluster")
HUB, OPERATOR_PORT = "10.213.0.1", 18443
NAMESPACE, UNWATCHED = "default", "kube-public"
CONNECTIONS = 16
PATIENCE = 300  # seconds
GROUPS = {"TrainingJob": "/apis/trainyard.dev/v1alpha1", "Job": "/apis/batch/v1"}


def path_of(kind: str, namespace: str = NAMESPACE) -> str:
    return f"{GROUPS.get(kind, '/api/v1')}/namespaces/{namespace}/{kind.lower()}s"


def training_job(name: str, nodes: int, **spec: object) -> Manifest:
    """No scheduler has that name, so none takes time from any side."""
    template = {"spec": {"schedulerName": "none"}}
    spec = {"nodes": nodes, "image": "example", "script": {"entryPoint": "train.py"}, "podTemplate": template, **spec}
    return {"apiVersion": "trainyard.dev/v1alpha1", "kind": "TrainingJob", "metadata": {"name": name}, "spec": spec}


class Api:
    def __init__(self, state: Path) -> None:
        self.pid = int((state / "pid/apiserver").read_text().split()[0])
        self.kubeconfig = state / "kubeconfig"
        self.tls = ssl.create_default_context(cafile=state / "pki/ca.crt")
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the cluster's CA states no key usage
        self.tls.load_cert_chain(state / "pki/admin.crt", state / "pki/admin.key")
        self.kept = threading.local()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(HUB, 6443, context=self.tls, timeout=PATIENCE)

    def call(self, method: str, path: str, body: object = None) -> bytes:
        if time.monotonic() > getattr(self.kept, "until", 0):  # the server closes an idle one
            self.kept.connection = self.connect()
        self.kept.until = time.monotonic() + 30
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        text = None if body is None else json.dumps(body)
        self.kept.connection.request(method, path, text, {"Content-Type": content})
        response = self.kept.connection.getresponse()
        answer: bytes = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {answer.decode()}")
        return answer

    def get(self, path: str) -> Manifest:
        return dict(json.loads(self.call("GET", path)))

    def call_all(self, method: str, requests: Sequence[tuple[str, object]]) -> list[bytes]:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return list(pool.map(lambda request: self.call(method, *request), requests))

    def create_all(self, objects: Sequence[Manifest], namespace: str = NAMESPACE) -> list[bytes]:
        return self.call_all("POST", [(path_of(item["kind"], namespace), item) for item in objects])

    def seconds_to_pods(
        self, objects: list[Manifest], pods: int, namespace: str = NAMESPACE, owned: Sequence[Manifest] = ()
    ) -> float:
        """From the first of these creates until so many more pods exist. `owned` follow, each with its job's uid."""

        def create() -> None:
            answers = self.create_all(objects, namespace)
            jobs = {job["metadata"]["name"]: job for job in map(json.loads, answers if owned else [])}
            for item in owned:
                job = jobs[item["metadata"]["labels"]["trainyard.dev/job-name"]]
                owner = {key: (job | job["metadata"])[key] for key in ("apiVersion", "kind", "name", "uid")}
                item["metadata"]["ownerReferences"] = [owner | {"controller": True, "blockOwnerDeletion": True}]
            self.create_all(owned, namespace)

        path = path_of("Pod", namespace)
        version = self.get(f"{path}?limit=1")["metadata"]["resourceVersion"]
        with ThreadPoolExecutor(1) as pool:
            started = time.perf_counter()
            creating = pool.submit(create)
            for event in self.watch(path, version):
                pods -= event.startswith(b'{"type":"ADDED"')
                if pods == 0:
                    break
            seconds = time.perf_counter() - started
            creating.result()
        return seconds

    def watch(self, path: str, version: str) -> Iterator[bytes]:
        """A busy API server drops its watchers, so this resumes."""
        accept = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
        while True:
            with closing(self.connect()) as connection:
                connection.request("GET", f"{path}?watch=true&resourceVersion={version}", headers=accept)
                for event in connection.getresponse():
                    if not (found := re.search(rb'"resourceVersion":"(\d+)"', event)):
                        sys.exit(f"the watch has failed: {event.decode()}")
                    version = found[1].decode()
                    yield event


@contextmanager
def control_plane() -> Iterator[Api]:
    """This process is in its network meanwhile."""

    def cluster(*words: str) -> str:
        result = subprocess.run([CLUSTER, *words], capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(result.stderr)
        return result.stdout

    if subprocess.run([CLUSTER, "exec", "true"], capture_output=True).returncode == 0:
        sys.exit("a cluster of this name is running; take it down, or set another CLUSTER_NAME")
    try:
        cluster("up", "--nodes", "0")
        cluster("exec", "kubectl", "create", "-f", str(ROOT / "crds"))
        cluster("exec", "kubectl", "wait", "--for=condition=Established", "crd", "--all")
        state = Path(cluster("exec", "printenv", "TRAINYARD_CLUSTER").strip())
        with open("/proc/self/ns/net") as here, open(f"/run/netns/trainyard-{state.name}-hub") as hub:
            os.setns(hub)
            try:
                api = Api(state)
                time.sleep(5)  # the API server holds creates back for so long after a new CRD
                yield api
            finally:
                os.setns(here)
    finally:
        cluster("down")


@contextmanager
def operator(api: Api) -> Iterator[subprocess.Popen[bytes]]:
    flags = {"kubeconfig": api.kubeconfig, "namespace": NAMESPACE, "namespaces": NAMESPACE, "port": OPERATOR_PORT}
    command = [str(BIN / "trainyard-operator"), *(f"--{flag}={value}" for flag, value in flags.items())]
    process = subprocess.Popen([*command, f"--advertise={HUB}:{OPERATOR_PORT}"], stdout=subprocess.DEVNULL)
    try:
        api.seconds_to_pods([training_job("first", 1)], 1)
        yield process
    finally:
        process.kill()
        process.wait()
