"""Arguments cross YAML, the kubelet's $(NAME) expansion, trainyard-run and torchrun, and none may change them."""

import json

import pytest
from awkward import ARGUMENTS, ENV, HYPERPARAMETERS, RECEIVED
from cluster.jobs import TOOLBOX, Job, make_claim
from cluster.kube import create

pytestmark = pytest.mark.usefixtures("nodes")


def test_the_arguments_of_a_command_arrive_byte_for_byte(namespace):
    folder = make_claim(namespace, "record")
    command = ["sh", "-c", r'printf "%s\0" "$@" >/opt/ml/checkpoints/$NODE_RANK', "sh", *ARGUMENTS]
    spec = {"nodes": 2, "image": TOOLBOX, "command": command, "env": ENV, "checkpoints": {"claimName": "record"}}

    Job.submit(namespace, spec).until_phase("Succeeded")

    for rank in "01":
        assert (folder / rank).read_bytes() == "".join(f"{argument}\0" for argument in ARGUMENTS).encode()


@pytest.mark.parametrize("launcher", ["Image", "Native"])
def test_the_arguments_of_a_script_arrive_byte_for_byte_through_either_launcher(namespace, pytorch, launcher):
    folder = make_claim(namespace, "record")
    code = "import json, os, sys; json.dump(sys.argv[1:], open('/opt/ml/checkpoints/' + os.environ['RANK'], 'w'))"
    create(namespace, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "code"}, "data": {"a.py": code}})
    script = {"entryPoint": "a.py", "args": ARGUMENTS, "source": {"configMapName": "code"}}
    spec = {"nodes": 2, "script": script, "env": pytorch["env"] + ENV, "checkpoints": {"claimName": "record"}}

    Job.submit(
        namespace, pytorch | spec | {"distribution": {"launcher": launcher}, "hyperparameters": HYPERPARAMETERS}
    ).until_phase("Succeeded")

    for rank in "01":
        assert json.loads((folder / rank).read_text()) == RECEIVED
