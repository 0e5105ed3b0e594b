import json

import pytest
from cluster.kube import ROOT, attempt, kubectl, run, until
from releases import each_release

pytestmark = pytest.mark.usefixtures("nodes")


@each_release
def test_its_manifests_and_values_are_accepted(namespace, release):
    kubectl("create", "-n", namespace, "--dry-run=server", "--validate=strict", "-f", release / "manifests.yaml")
    assert "kind: Deployment" in run("helm", "template", ROOT / "charts/trainyard", "--values", release / "values.yaml")


@each_release
def test_its_stored_objects_are_kept_whole(namespace, release):
    for number, stored in enumerate(json.loads((release / "stored.json").read_text())):
        name = stored["metadata"]["name"] if stored["kind"] == "ModelPackage" else f"stored-{number}"
        text = json.dumps(stored | {"metadata": {"name": name}})
        flags = ["-n", namespace, "--validate=strict", "-o", "json", "-f", "-"]
        kubectl("create", *flags, input=text)

        def replaced(flags=flags, text=text):  # the operator may be writing too
            return attempt("kubectl", "replace", "--subresource=status", "--dry-run=server", *flags, input=text).stdout

        kept = json.loads(until(replaced, f"the status of {name} to be taken"))
        assert kept["status"] == stored["status"]
        assert stored["spec"].items() <= kept["spec"].items()
