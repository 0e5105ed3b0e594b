"""The operator's side of the attempt protocol, on loopback."""

import json
import select
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATIENCE = 120  # seconds; only a failing test waits this long


@dataclass(frozen=True)
class Identity:
    authority: Path
    certificate: Path
    key: Path


def make_identity(folder: Path, name: str = "trainyard-operator") -> Identity:
    """A new CA, and a server certificate for `name` that it signed."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in (
        f"{new} -subj /CN=authority -keyout ca.key -out ca.crt",
        f"{new} -subj /CN=server -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key"
        f" -addext subjectAltName=DNS:{name} -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return Identity(folder / "ca.crt", folder / "tls.crt", folder / "tls.key")


class StandIn:
    """Serves one pod. Tests set its order and wait for its reports."""

    def __init__(self, identity: Identity, longest_poll: float = 10) -> None:
        self.identity = identity
        self._longest_poll = longest_poll
        self.reports: list[Json] = []  # in the order of their sequence numbers
        self.tokens: list[str] = []
        self.connections: list[socket.socket] = []
        self._order: Json = {"action": "Wait", "attempt": 0}
        self._given = self._order
        self._status = 200
        self._refusals: list[int] = []
        self._changed = threading.Condition()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(identity.certificate, identity.key)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def order(self, action: str, attempt: int = 0, **fields: object) -> None:
        with self._changed:
            self._order = {"action": action, "attempt": attempt, **fields}
            self._changed.notify_all()

    def run(self, attempt: int = 1, node: int = 0, nodes: int = 1, hang: int = 0) -> None:
        self.order("Run", attempt, nodeRank=node, peers=[f"127.0.0.{n + 1}" for n in range(nodes)], hangSeconds=hang)

    def refuse(self, *statuses: int) -> None:
        """Answers the next requests with these, without reading their reports."""
        with self._changed:
            self._refusals += statuses

    def answer_with(self, status: int) -> None:
        with self._changed:
            self._status = status
            self._changed.notify_all()

    def until(self, wanted: Callable[[Json], object]) -> Json:
        """The latest report, once it is as wanted."""
        with self._changed:
            found = self._changed.wait_for(lambda: self.reports and wanted(self.reports[-1]), PATIENCE)
            assert found, f"the last reports were {self.reports[-3:]}"
            return self.reports[-1]

    def stall(self, wanted: Callable[[Json], object] = bool) -> Json:
        stall: Json = self.until(lambda report: "stall" in report and wanted(report["stall"]))["stall"]
        return stall

    def ended(self, attempt: int = 1) -> Json:
        return self.until(lambda report: report["attempt"] == attempt and report["state"] in ("Stopped", "Succeeded"))

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        self.answer_with(503)

    def _answer(self, report: Json, token: str, overtaken: Callable[[], bool]) -> tuple[int, Json]:
        def is_news() -> bool:
            held = (report["heldAction"], report["heldAttempt"])
            return (self._order["action"], self._order["attempt"]) != held or self._order != self._given

        with self._changed:
            if self._refusals:
                return self._refusals.pop(0), {}
            self.tokens.append(token)
            self.reports.append(report)
            self.reports.sort(key=lambda each: each["sequence"])
            self._changed.notify_all()
            until = time.monotonic() + self._longest_poll
            while not (is_news() or self._status != 200 or overtaken() or time.monotonic() > until):
                self._changed.wait(0.01)
            self._given = self._order
            return self._status, self._order

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True
            rbufsize = 0  # so that the next request stays on the socket

            def setup(self) -> None:
                self.request = stand_in._tls.wrap_socket(self.request, server_side=True, do_handshake_on_connect=False)
                stand_in.connections.append(self.request)
                super().setup()

            def handle(self) -> None:
                with suppress(OSError), self.request:  # the pod exited, or refused the certificate
                    super().handle()

            def do_POST(self) -> None:
                assert self.path == "/v1/report"
                text = b""
                while missing := int(self.headers["Content-Length"]) - len(text):
                    if not (more := self.rfile.read(missing)):
                        raise ConnectionError
                    text += more
                status, order = stand_in._answer(
                    json.loads(text),
                    self.headers["Authorization"],
                    lambda: bool(select.select([self.request], [], [], 0)[0]),
                )
                body = json.dumps(order).encode() if status == 200 else b"not the leader"
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                if status == 429:
                    self.send_header("Retry-After", "2")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        return Handler
