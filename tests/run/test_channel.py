"""A supervisor's connection to the operator."""

import dataclasses
import socket
import time
from contextlib import closing
from pathlib import Path

from run.harness import StartPod
from run.stand_in import Identity, StandIn, make_identity

UNTIL_TOLD = ["sh", "-c", "echo started; until [ -e finish ]; do sleep 0.02; done"]


def test_one_kept_connection_carries_few_requests(start: StartPod) -> None:
    began = time.monotonic()
    pod = start(["sh", "-c", "for i in $(seq 100); do echo loss=$i; sleep 0.01; done"], r"--metric=loss=loss=(\d+)")
    for attempt in (1, 2):
        pod.operator.run(attempt)
        assert pod.operator.ended(attempt)["metrics"] == {"loss": "100"}
    sequences = [report["sequence"] for report in pod.operator.reports]
    assert len(set(sequences)) == len(sequences)
    # The first poll, a few for each attempt, and metrics once a second.
    assert len(sequences) <= 1 + 2 * 4 + (time.monotonic() - began)
    assert len(pod.operator.connections) == 1


def test_a_change_overtakes_a_held_poll(start: StartPod, identity: Identity) -> None:
    pod = start(UNTIL_TOLD, operator=StandIn(identity, longest_poll=600))
    pod.operator.run()
    pod.operator.until(lambda report: (report["state"], report["heldAction"]) == ("Running", "Run"))
    (pod.folder / "finish").touch()
    assert pod.operator.ended()["state"] == "Succeeded"
    assert len(pod.operator.connections) == 1  # so the held poll was not given up on


def test_the_token_is_read_for_each_request(start: StartPod) -> None:
    pod = start(["true"])
    pod.operator.until(lambda report: report["state"] == "Waiting")
    (pod.channel / "next").write_text("second")
    (pod.channel / "next").rename(pod.channel / "token")
    pod.operator.run()
    pod.operator.ended()
    assert (pod.operator.tokens[0], pod.operator.tokens[-1]) == ("Bearer first", "Bearer second")


def test_training_goes_on_while_the_operator_moves_and_changes_its_ca(start: StartPod, tmp_path: Path) -> None:
    pod = start(UNTIL_TOLD)
    pod.operator.run()
    pod.printed("^started")
    pod.operator.close()
    pod.printed("cannot reach the operator")
    (pod.folder / "finish").touch()
    pod.printed("attempt 1 succeeded")
    with closing(StandIn(make_identity(tmp_path))) as successor:
        successor.run()
        pod.point_at(successor)
        assert successor.ended()["state"] == "Succeeded"
        successor.order("Exit", 1, succeeded=True)
        assert pod.exit_code() == 0
    assert pod.log().count("started\n") == pod.log().count("the operator can be reached again") == 1


def test_a_standby_beside_a_leader_is_not_worth_a_word(start: StartPod, identity: Identity) -> None:
    replicas = StandIn(identity)
    replicas.refuse(*[503] * 6)
    replicas.run()
    pod = start(["true"], operator=replicas)
    assert replicas.ended()["state"] == "Succeeded"
    assert len(replicas.connections) >= 7
    pod.printed("attempt 1 succeeded")
    assert "operator" not in pod.log()


def test_a_throttled_report_is_sent_again_on_the_same_connection(start: StartPod) -> None:
    pod = start(UNTIL_TOLD)
    pod.operator.run()
    pod.operator.until(lambda report: (report["state"], report["heldAction"]) == ("Running", "Run"))
    pod.operator.refuse(429)
    (pod.folder / "finish").touch()
    report = pod.operator.ended()
    pod.printed("answered 429")
    assert (report["state"], len(pod.operator.connections)) == ("Succeeded", 1)


def test_a_replica_that_never_answers_is_given_up_for_another(start: StartPod, identity: Identity) -> None:
    # With its backlog full, a listener ignores new connections as a dead node does.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as dead, socket.create_connection(dead.getsockname()):
        leader = StandIn(identity)
        leader.run()
        alive, leader.address = leader.address, f"127.0.0.1:{dead.getsockname()[1]}"
        pod = start(["true"], operator=leader)
        pod.printed("connecting to .*: no answer within 500 ms")
        leader.address = alive
        pod.point_at(leader)
        assert leader.ended()["state"] == "Succeeded"


def test_the_lack_of_a_leader_is_mentioned_once(start: StartPod, identity: Identity) -> None:
    standby = StandIn(identity)
    standby.answer_with(503)
    standby.run()
    pod = start(["true"], operator=standby)
    assert standby.until(lambda report: report["sequence"] >= 4)["state"] == "Waiting"
    assert len(standby.connections) >= 4  # each may reach another replica
    assert pod.printed("cannot reach the operator.*: (.* answered .*)") == [
        f"{standby.address} answered 503: not the leader"
    ]
    standby.answer_with(200)
    assert standby.ended()["state"] == "Succeeded"


def test_a_certificate_for_another_name_gets_no_token(start: StartPod, tmp_path: Path) -> None:
    pod = start(["true"], operator=StandIn(make_identity(tmp_path, "another-name")))
    pod.printed("certificate refused: hostname mismatch")
    assert pod.operator.tokens == []


def test_a_certificate_from_another_ca_gets_no_token(start: StartPod, identity: Identity, tmp_path: Path) -> None:
    stranger = dataclasses.replace(make_identity(tmp_path), authority=identity.authority)
    pod = start(["true"], operator=StandIn(stranger))
    pod.printed("certificate refused")
    assert pod.operator.tokens == []


def test_an_authority_need_not_be_a_root(start: StartPod, identity: Identity) -> None:
    pod = start(["true"], operator=StandIn(dataclasses.replace(identity, authority=identity.certificate)))
    pod.operator.run()
    assert pod.operator.ended()["state"] == "Succeeded"


def test_an_images_openssl_configuration_is_ignored(start: StartPod, tmp_path: Path) -> None:
    configuration = tmp_path / "openssl.cnf"
    configuration.write_text(
        "openssl_conf = init\n[init]\nproviders = list\n[list]\nfips = fips\n[fips]\nactivate = 1\n"
    )
    pod = start(["true"], env={"OPENSSL_CONF": str(configuration)})
    pod.operator.run()
    assert pod.operator.ended()["state"] == "Succeeded"
