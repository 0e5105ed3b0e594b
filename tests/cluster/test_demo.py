"""hack/demo, on the cluster that is running and with the programs that are built."""

import re
import shutil

import pytest
from cluster.kube import ROOT, attempt, create, get, kubectl, run

pytestmark = pytest.mark.usefixtures("nodes")

DEMO = ROOT / "hack/demo"


@pytest.fixture
def as_a_user(cluster, namespace, tmp_path):
    """The environment of a user whose context `mine` leads to the test's namespace, and is not the current one."""
    config = shutil.copy(cluster / "kubeconfig", tmp_path)
    env = {"KUBECONFIG": config, "TRAINYARD_NO_BUILD": "1"}
    kubectl("config", "set-context", "mine", "--cluster=local", "--user=admin", "--namespace", namespace, env=env)
    return env


def check_output(output):
    assert "Succeeded" in output
    assert float(re.search(r"^Test accuracy: (\S+)$", output, re.MULTILINE)[1]) >= 0.84
    assert sorted(re.findall(r"^fashion-mnist-\S+ +\d +(node\d)$", output, re.MULTILINE)) == ["node1", "node2"]
    assert "model.safetensors" in output


def test_the_demo_runs_on_the_local_cluster():
    output = run(DEMO, env={"TRAINYARD_NO_BUILD": "1"})

    check_output(output)
    assert "hack/cluster down" in output


def test_the_demo_makes_and_fills_its_claims_on_a_users_cluster(cluster, namespace, as_a_user):
    for name in ("a", "b"):
        folder = cluster / "volumes" / f"{namespace}-{name}"
        folder.mkdir()
        folder.chmod(0o777)
        spec = {
            "storageClassName": namespace,
            "accessModes": ["ReadWriteMany"],
            "capacity": {"storage": "1Gi"},
            "hostPath": {"path": str(folder)},
        }
        create(
            namespace, {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": folder.name}, "spec": spec}
        )

    check_output(run(DEMO, "--context", "mine", "--storage-class", namespace, env=as_a_user))

    assert get("trainingjob", "fashion-mnist", "-n", namespace)["status"]["phase"] == "Succeeded"
    assert kubectl("config", "current-context", env=as_a_user) == "local\n"


@pytest.mark.parametrize(
    "arguments, advice",
    [
        (["--context", "mine"], "Pass --storage-class"),
        (["--context", "theirs"], "Your kubeconfig has: local mine"),
        (["--registry", "localhost/team"], "need --context"),
    ],
)
def test_the_demo_says_what_it_lacks(as_a_user, arguments, advice):
    result = attempt(DEMO, *arguments, env=as_a_user)

    assert result.returncode != 0
    assert advice in result.stderr
