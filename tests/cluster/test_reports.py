"""Who may report to the operator."""

import base64
import json

import pytest
from cluster.jobs import TOOLBOX, GatedJob
from cluster.kube import OPERATOR, SYSTEM, get, operator_pod, run

pytestmark = pytest.mark.usefixtures("nodes")

AUDIENCE = "--audience=trainyard.dev/operator"


@pytest.fixture
def post(tmp_path):
    """A function that sends a report as trainyard-run does, trusting only the operator's CA. It returns the status."""
    authority = tmp_path / "ca.crt"
    authority.write_bytes(base64.b64decode(get("secret", OPERATOR, "-n", SYSTEM)["data"]["tls.crt"]))
    route = ["--cacert", authority, "--connect-to", f"::{operator_pod()['status']['podIP']}:8443"]

    def send(body, token):
        header = ["-H", f"Authorization: Bearer {token}"] if token else []
        options = ["-sS", "-o", "/dev/null", "-w", "%{http_code}", "--data-binary", body]
        return int(run("curl", *route, *header, *options, "https://trainyard-operator/v1/report"))

    return send


def test_only_the_token_of_a_jobs_pod_is_heard(namespace, post):
    job = GatedJob.start(namespace)
    job.kubectl("run", "bystander", "--image", TOOLBOX, "--overrides", '{"spec": {"schedulerName": "none"}}')
    member = job.pods()[0]["metadata"]["name"]
    failure = json.dumps({"sequence": 10**9, "attempt": 1, "state": "Stopped", "failure": {"reason": "ProgramError"}})

    def token(*options, pod=None):
        bound = ["--bound-object-kind=Pod", f"--bound-object-name={pod}"] if pod else []
        return job.kubectl("create", "token", "default", *options, *bound).strip()

    assert post(failure, None) == 401
    assert post(failure, "made-up") == 401
    assert post(failure, token(pod=member)) == 401  # for the API server
    assert post(failure, token(AUDIENCE)) == 401  # of no pod
    assert post(failure, token(AUDIENCE, pod="bystander")) == 403
    assert post("not JSON", token(AUDIENCE, pod=member)) == 400  # this one gets as far as its body

    status = job.finish()
    assert (status["attempt"], status.get("failures", [])) == (1, [])
