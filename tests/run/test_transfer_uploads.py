"""`trainyard-run transfer upload`, and the live outputs of `sync`."""

import http.client
import io
import os
import random
import signal
import subprocess
import tarfile
from contextlib import closing

import pytest
from run.transfers import files_in, serving, write_files


def members_of(packed: bytes) -> dict[str, bytes | str]:
    """Read as a stream, which takes one gzip member only."""
    assert subprocess.run(["gzip", "--test"], input=packed).returncode == 0
    found = {}
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|gz") as archive:
        for member in archive:
            assert member.name not in found
            found[member.name] = archive.extractfile(member).read() if member.isfile() else member.linkname
    return found


@pytest.fixture(params=["bucket", "volume"])
def target(request, place, tmp_path):
    """A folder's uri, and what gives all its files."""
    if request.param == "volume":
        return f"{tmp_path}/volume/", lambda: files_in(tmp_path / "volume")
    return place.uri(), lambda: {key: place.store.get(place.prefix + key) for key in place.names()}


def test_the_files_of_all_nodes_become_one_archive(node, target, tmp_path):
    uri, published = target
    weights = random.Random(1).randbytes(3_000_000) + bytes(2_000_000)
    pods = [node(nodes=3, nodeRank=rank) for rank in range(3)]
    models = [pod.add("uploads", "model", uri + "model.tar.gz", archive=True) for pod in pods]
    for pod in pods:
        pod.add("uploads", "data", uri + "output.tar.gz", archive=True)
    write_files(models[0], {"config.json": b"of 0", "shards/0": weights, ".trainyard-model-1/x": b""})
    write_files(models[2], {"config.json": b"of 2", "shards/ü": b"2", "long/" * 30 + "name": b"", "\udcff": b"raw"})
    write_files(tmp_path, {"checkpoints/best": b"best"})
    (models[2] / "best.pt").symlink_to(tmp_path / "checkpoints/best")
    (models[2] / "alias").symlink_to("config.json")

    first = pods[0].start("upload", 1)
    pods[2].start("upload", 1).succeeds()
    first.wait_for_activity("waiting for the files of node 1")
    assert "model.tar.gz" not in published()
    pods[1].start("upload", 1).succeeds()
    first.succeeds()
    for pod in pods:
        pod.start("upload", 1).succeeds()  # as after a kill at the last moment

    assert sorted(published()) == ["model.tar.gz", "output.tar.gz"]
    assert {name: content for name, content in members_of(published()["model.tar.gz"]).items() if content != ""} == {
        "config.json": b"of 0",
        "shards/0": weights,
        "shards/ü": b"2",
        "long/" * 30 + "name": b"",
        "\udcff": b"raw",
        "best.pt": b"best",
        "alias": "config.json",
    }
    assert members_of(published()["output.tar.gz"]) == {}
    assert "the lowest node's are kept: config.json" in first.output


def test_plain_files_of_all_nodes_replace_those_of_an_earlier_attempt(node, target):
    uri, published = target
    pods = [node(nodes=2, nodeRank=rank) for rank in range(2)]
    models = [pod.add("uploads", "model", uri + "model") for pod in pods]
    write_files(models[0], {"same": b"0", "stale": b"old"})
    write_files(models[1], {"same": b"1", "a/{b,c}*": b"1", "line\nbreak": b"1"})

    for attempt in (1, 2):
        for transfer in [pod.start("upload", attempt) for pod in pods]:
            transfer.succeeds()
        (models[0] / "stale").unlink(missing_ok=True)

    assert published() == {
        "model/same": b"0",
        "model/a/{b,c}*": b"1",
        "model/line\nbreak": b"1",
        ".trainyard/model/2/claim": b"",
    }


def test_a_pod_that_was_cut_off_does_not_replace_the_model_of_a_later_attempt(node, place):
    old = [node(nodes=2, nodeRank=rank) for rank in range(2)]
    new = node()
    for pod, content in zip([*old, new], [b"old", b"old", b"new"], strict=True):
        write_files(pod.add("uploads", "model", place.uri("model.tar.gz"), archive=True), {"weights": content})
    zombie = old[0].start("upload", 1)
    zombie.wait_for_activity("waiting for the files of node 1")
    os.kill(zombie.process.pid, signal.SIGSTOP)
    old[1].start("upload", 1).succeeds()

    new.start("upload", 2).succeeds()
    os.kill(zombie.process.pid, signal.SIGCONT)

    assert "attempt 2 has taken over" in zombie.fails(fatal=False)
    assert members_of(place.files()["model.tar.gz"]) == {"weights": b"new"}


def test_an_upload_outlasts_an_outage(node, place):
    pod = node()
    pod.env["TRAINYARD_TRANSFER_PATIENCE_SECONDS"] = "0"
    write_files(pod.add("uploads", "model", place.uri("model.tar.gz"), archive=True), {"weights": b"1"})
    place.store.stop()
    try:
        transfer = pod.start("upload", 1)
        transfer.wait_for_activity("connection refused")
    finally:
        place.store.start()

    transfer.succeeds()

    assert members_of(place.files()["model.tar.gz"]) == {"weights": b"1"}


def test_live_outputs_go_up_while_they_are_open_and_however_the_attempt_ends(node, place):
    pod = node()
    folder = pod.add("liveOutputs", "tensorboard", place.uri())
    with open(folder / "events", "wb", buffering=0) as events:
        events.write(b"1")
        sync = pod.start("sync", 1)
        place.wait_for({"events": b"1"})
        events.write(b"2")

    sync.tell("finish killed").succeeds()

    assert place.files() == {"events": b"12"}


def test_an_etag_that_is_no_md5_as_under_kms_stops_no_transfer(node, place):
    def encrypting(request):
        with closing(http.client.HTTPConnection(place.store.ip, place.store.port)) as store:
            store.request(request.method, request.path, request.body, request.headers)
            reply = store.getresponse()
            headers = {name: value for name, value in reply.getheaders() if name != "Transfer-Encoding"}
            if "partNumber" not in request.path:
                headers |= {name: '"' + "0" * 32 + '"' for name in headers if name.lower() == "etag"}
            return reply.status, reply.read(), headers

    pod, files = node(), {"small": b"weights"}
    with serving(encrypting) as address:
        (pod.secret / "AWS_ENDPOINT_URL").write_text(address)
        write_files(pod.add("uploads", "model", place.uri("model")), files)
        pod.start("upload", 1).succeeds()
        fetched = pod.add("downloads", "input", place.uri("model/"))
        pod.start("prepare").succeeds()
    assert files_in(fetched) == files
