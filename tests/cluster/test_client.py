"""The operator's API client, outside any pod, against a control plane of its own that the tests may restart."""

import base64
import json
import os
import secrets
import signal
import subprocess
from contextlib import contextmanager

import pytest
from cluster.kube import ROOT, attempt, run, until

ENV = {"CLUSTER_NAME": os.environ.get("CLUSTER_NAME", "main")[:14] + "client"}
CLUSTER = ROOT / "hack/cluster"
OPERATOR = ["trainyard-operator", "--namespace", "default", "--advertise", "127.0.0.1:8443", "--replica", "only"]


def kubectl(*arguments, **options):
    return run(CLUSTER, "exec", "kubectl", *arguments, env=ENV, **options)


@pytest.fixture(scope="module")
def admin():
    """The cluster and user of the administrator's kubeconfig."""
    run(CLUSTER, "up", "--nodes", "0", env=ENV)
    try:
        kubectl("apply", "-f", ROOT / "crds")
        kubectl("wait", "--for=condition=Established", "crd/trainingjobs.trainyard.dev")
        kubectl("create", "clusterrolebinding", "a", "--clusterrole=cluster-admin", "--serviceaccount=default:default")
        config = json.loads(kubectl("config", "view", "--raw", "-o", "json"))
        yield config["clusters"][0]["cluster"], config["users"][0]["user"]
    finally:
        run(CLUSTER, "down", env=ENV)


def decoded(text):
    return base64.b64decode(text).decode()


def with_kubeconfig(folder, cluster, user):
    config = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user}],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return [*OPERATOR, "--kubeconfig", folder / "kubeconfig"]


@contextmanager
def running(command, folder):
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen([CLUSTER, "exec", *command], env=os.environ | ENV, stdout=output, stderr=output)
    try:
        until(lambda: "ready;" in log.read_text() or process.poll() is not None, "the operator", log.read_text)
        assert process.poll() is None, log.read_text()
        yield process
        assert process.poll() is None, log.read_text()
    finally:
        process.kill()
        process.wait()


def submit():
    name = f"job-{secrets.token_hex(4)}"
    job = {"apiVersion": "trainyard.dev/v1alpha1", "kind": "TrainingJob", "metadata": {"name": name}}
    kubectl("create", "-f", "-", input=json.dumps(job | {"spec": {"image": "example", "command": ["true"]}}))
    return name


def until_it_has_a_pod(name):
    return until(lambda: kubectl("get", "pods", "-o", "name", "-l", f"trainyard.dev/job-name={name}"), "its pod")


def plugin(status):
    answer = json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status})
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "echo", "args": [answer]}}


@pytest.mark.parametrize("way", ["certificate", "token", "plugin's certificate", "plugin's token"])
def test_each_kind_of_credential_works(admin, tmp_path, way):
    cluster, user = admin
    token = {"token": kubectl("create", "token", "default").strip()}
    pem = {
        "clientCertificateData": decoded(user["client-certificate-data"]),
        "clientKeyData": decoded(user["client-key-data"]),
    }
    users = {"certificate": user, "token": token, "plugin's certificate": plugin(pem), "plugin's token": plugin(token)}
    with running(with_kubeconfig(tmp_path, cluster | {"tls-server-name": "kubernetes"}, users[way]), tmp_path):
        assert until_it_has_a_pod(submit())


def test_a_server_that_is_not_the_expected_one_and_bad_credentials_are_plain_errors(admin, tmp_path):
    cluster, user = admin
    for server, client, words in [
        (cluster | {"certificate-authority-data": user["client-certificate-data"]}, user, "certificate refused"),
        (cluster | {"tls-server-name": "another"}, user, "certificate refused"),
        (cluster | {"certificate-authority-data": "Q0E="}, user, "not valid PEM"),
        (cluster, {"token": "wrong"}, "Unauthorized"),
    ]:
        result = attempt(CLUSTER, "exec", *with_kubeconfig(tmp_path, server, client), env=ENV)
        assert result.returncode == 1 and words in result.stdout, result


def test_in_a_pod_a_rotated_token_is_taken_up(admin, tmp_path):
    cluster, _ = admin
    (tmp_path / "ca.crt").write_text(decoded(cluster["certificate-authority-data"]))
    kubectl("create", "secret", "generic", "anchor")
    old = kubectl("create", "token", "default", "--bound-object-kind=Secret", "--bound-object-name=anchor").strip()
    (tmp_path / "token").write_text(old)

    host, port = cluster["server"].removeprefix("https://").split(":")
    variables = ["env", "-u", "KUBECONFIG", f"KUBERNETES_SERVICE_HOST={host}", f"KUBERNETES_SERVICE_PORT={port}"]
    folder = "/var/run/secrets/kubernetes.io"
    mount = f'mount -t tmpfs run /var/run; mkdir -p {folder}; ln -s "$0" {folder}/serviceaccount; exec "$@"'
    with running([*variables, "unshare", "--mount", "sh", "-ec", mount, tmp_path, *OPERATOR], tmp_path):
        (tmp_path / "token").write_text(kubectl("create", "token", "default"))
        kubectl("delete", "secret", "anchor")
        probe = ["curl", "-s", "--cacert", tmp_path / "ca.crt", "--oauth2-bearer", old, cluster["server"] + "/api"]
        until(lambda: "Unauthorized" in run(CLUSTER, "exec", *probe, env=ENV), "the old token to be refused")
        assert until_it_has_a_pod(submit())


def test_watches_survive_a_restart_and_list_again_after_a_410(admin, tmp_path):
    def restart():
        run(CLUSTER, "stop", "apiserver", env=ENV)
        run(CLUSTER, "start", "apiserver", env=ENV)

    with running(with_kubeconfig(tmp_path, *admin), tmp_path) as operator:
        first = submit()
        until_it_has_a_pod(first)

        # A new API server has no history, so what changed before it started can only be found by listing.
        operator.send_signal(signal.SIGSTOP)
        restart()
        kubectl("delete", "pods", "-l", f"trainyard.dev/job-name={first}")
        missed = submit()
        restart()
        operator.send_signal(signal.SIGCONT)

        assert all(until_it_has_a_pod(name) for name in (first, missed, submit()))
        assert "listing trainingjobs again: too old resource version" in (tmp_path / "log").read_text()
