"""Arguments and hyperparameters under every distribution. tests/cluster/test_arguments.py adds a real kubelet."""

import json
import os
import shutil
import sys
from pathlib import Path

import awkward
import pytest
from cli.program import job, train

# Stand-ins for what only AWS's images have.
SMDDPRUN = '#!/bin/sh\nexec "$@"\n'
XLA_SPAWN = """
import argparse, runpy, sys
parser = argparse.ArgumentParser()
parser.add_argument("--num_gpus")
parser.add_argument("script")
parser.add_argument("rest", nargs=argparse.REMAINDER)
given = parser.parse_args()
sys.argv = [given.script, *given.rest]
runpy.run_path(given.script)
"""


@pytest.mark.parametrize("kind", ["Torchrun", "Native", "None", "MPI", "SMDataParallel", "TorchXLA"])
def test_text_arrives_byte_for_byte(kind, tmp_path):
    if kind in ("MPI", "SMDataParallel") and not shutil.which("mpirun"):
        pytest.skip("needs Debian's openmpi-bin")
    files = {
        "train.py": f"import json, sys; json.dump(sys.argv[1:], open({str(tmp_path / 'received')!r}, 'w'))",
        "torch_xla/distributed/xla_spawn.py": XLA_SPAWN,
        "mpi4py.py": "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0])",
        "smddprun": SMDDPRUN,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "smddprun").chmod(0o755)
    spec = {
        "instanceType": "ml.p4d.24xlarge",
        "processesPerNode": 1,
        "script": {"entryPoint": "train.py", "args": awkward.ARGUMENTS},
        "hyperparameters": awkward.HYPERPARAMETERS,
        "env": awkward.ENV,
        "distribution": {"launcher": kind} if kind == "Native" else {"type": kind},
    }
    (tmp_path / "job.json").write_text(json.dumps(job(**spec)))
    env = {"PATH": f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}

    result = train("run", "job.json", "--gpus", "1" if kind == "TorchXLA" else "0", cwd=tmp_path, env=env)

    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads((tmp_path / "received").read_text()) == awkward.RECEIVED
