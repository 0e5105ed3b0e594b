"""Plays trainyard-run for many pods: a kept TLS connection each, on which a change overtakes the held poll."""

import asyncio
import json
import re
import ssl
import time
from typing import Any

from control_plane import HUB, OPERATOR_PORT, PATIENCE

HEAD = re.compile(rb"HTTP/1.1 (\d+) .*?Content-Length: (\d+).*?\r\n\r\n", re.DOTALL)
ACTION, ATTEMPT = re.compile(rb'"action":"(\w+)"'), re.compile(rb'"attempt":(\d+)')


class Supervisor(asyncio.Protocol):
    """Its processes start and stop in no time."""

    def __init__(self, token: str, address: str) -> None:
        self.token, self.address = token, address
        self.report: dict[str, Any] = {"sequence": 0, "attempt": 0, "state": "Waiting"}
        self.received, self.unanswered = b"", 0
        self.started_at = 0.0

    async def connect(self, tls: ssl.SSLContext) -> None:
        self.transport, _ = await asyncio.get_running_loop().create_connection(
            lambda: self,
            HUB,
            OPERATOR_PORT,
            ssl=tls,
            server_hostname="trainyard-operator",
            local_addr=(self.address, 0),
        )
        self.send()

    def send(self) -> None:
        self.unanswered += 1
        self.report["sequence"] += 1
        body = json.dumps(self.report)
        head = f"POST /v1/report HTTP/1.1\r\nAuthorization: Bearer {self.token}\r\nContent-Length: {len(body)}"
        self.transport.write(f"{head}\r\n\r\n{body}".encode())

    def data_received(self, data: bytes) -> None:
        self.received += data
        while (head := HEAD.match(self.received)) and len(self.received) >= (end := head.end() + int(head[2])):
            if head[1] != b"200":
                raise RuntimeError(self.received.decode())
            order, self.received = self.received[head.end() : end], self.received[end:]
            self.unanswered -= 1
            self.obey(order)

    def obey(self, order: bytes) -> None:
        action, attempt = ACTION.findall(order)[0].decode(), int(ATTEMPT.findall(order)[0])
        self.report.update(heldAction=action, heldAttempt=attempt)
        if action == "Run" and attempt > self.report["attempt"]:
            self.report.update(attempt=attempt, state="Running", failure=None)
            self.started_at = time.perf_counter()
        elif action == "Stop" and self.report["state"] == "Running" and attempt == self.report["attempt"]:
            self.report["state"] = "Stopped"
        elif self.unanswered:
            return
        self.send()

    def crash(self) -> None:
        self.report.update(state="Stopped", failure={"reason": "ProgramError", "exitCode": 1, "message": "simulated"})
        self.send()


async def await_attempt(supervisors: list[Supervisor], attempt: int) -> float:
    """When the last of them was told to run it."""
    async with asyncio.timeout(PATIENCE):
        while any(supervisor.report["attempt"] < attempt for supervisor in supervisors):
            await asyncio.sleep(0.1)
    return max(supervisor.started_at for supervisor in supervisors)


async def start_all(tokens: list[str], authority: str) -> list[Supervisor]:
    tls = ssl.create_default_context(cadata=authority)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    supervisors = [Supervisor(token, f"127.1.{n // 250}.{n % 250 + 1}") for n, token in enumerate(tokens)]
    for first in range(0, len(supervisors), 32):
        await asyncio.gather(*(supervisor.connect(tls) for supervisor in supervisors[first : first + 32]))
        await asyncio.sleep(0.1)
    await await_attempt(supervisors, 1)
    return supervisors
