"""How hack/cluster gets Kubernetes where there is no conda client, against a mirror on loopback."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading

import pytest
from cluster.kube import ROOT, attempt

PROGRAMS = {"kubectl": None, "helm": "linux-{arch}/helm", "coredns": "coredns"}


def release(path):
    """A program that prints its name, packed as its makers pack it."""
    name = next(name for name in PROGRAMS if name in path)
    program = f"#!/bin/sh\necho mirrored {name}\n".encode()
    if not PROGRAMS[name]:
        return program
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(PROGRAMS[name].format(arch="arm64" if "arm64" in path else "amd64"))
        member.size = len(program)
        archive.addfile(member, io.BytesIO(program))
    return packed.getvalue()


@pytest.fixture
def mirror():
    same_release = functools.cache(release)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = same_release(self.path.removesuffix(".sha256"))
            body = hashlib.sha256(body).hexdigest().encode() if self.path.endswith(".sha256") else body + server.damage
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.damage = b""
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def fetch_and_run(mirror, cache):
    script = f"""
        set -euo pipefail
        source {ROOT}/hack/lib/common.sh
        source {ROOT}/hack/lib/kubernetes.sh
        conda_client() {{ false; }}
        suitable_on_path() {{ false; }}
        need_kubernetes "$@"
        for program in "$@"; do "$program"; done
    """
    env = {"TRAINYARD_CACHE": str(cache), "TRAINYARD_MIRROR": f"http://127.0.0.1:{mirror.server_port}"}
    return attempt("bash", "-c", script, "fetch", *PROGRAMS, env=env)


def test_releases_are_downloaded_unpacked_and_put_on_path(mirror, tmp_path):
    result = fetch_and_run(mirror, tmp_path)

    assert result.stdout.splitlines() == [f"mirrored {name}" for name in PROGRAMS], result.stderr


def test_a_release_that_does_not_match_its_checksum_is_not_kept(mirror, tmp_path):
    mirror.damage = b"\n"

    result = fetch_and_run(mirror, tmp_path)

    assert result.returncode != 0
    assert "does not match its checksum" in result.stderr
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []
