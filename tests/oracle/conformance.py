"""What the test_conformance_*.py files share. They hold each backend to what PyTorch computes in double precision."""

import atexit
import contextlib
import functools
import itertools
import os
import subprocess
import tempfile
import threading
from dataclasses import dataclass

import pytest
import torch
from oracle.tensor_files import DTYPES, raw
from oracle.workers import BUILD, PATIENCE

F32, F16, BF16 = FLOATS = [torch.float32, torch.float16, torch.bfloat16]
NAMES = {dtype: name for name, dtype in DTYPES.items()}
each_float = pytest.mark.parametrize("dtype", FLOATS, ids=NAMES.get)

# Fills the margins around an operand. It is a NaN in every floating-point type.
MARGIN = b"\xff"

# Three threads get uneven parts on any machine. Spinning, they would take the cores from PyTorch and from each other.
THREADS = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}


@dataclass(frozen=True)
class Operand:
    """A tensor in a backend's memory. `before` and `after` count the elements of its margins."""

    id: int
    dtype: torch.dtype
    shape: torch.Size
    before: int
    after: int

    def __str__(self):
        return str(self.id)

    def margins(self):
        return MARGIN * self.before * self.dtype.itemsize, MARGIN * self.after * self.dtype.itemsize


class Backend:
    """A driver process, which speaks as in driver/operations.h. After a crash the next test gets a new one."""

    def __init__(self, name, program, *arguments, margin):
        self.name, self.command, self.margin = name, [BUILD / "tests" / program, *arguments], margin
        self.process, self.absence, self.ids = None, None, itertools.count()
        atexit.register(self.stop)

    def __call__(self, operation, *results, **arguments):
        """Returns the operands named in `results`, and checks that no other has changed.

        A tensor that is given twice is one operand, and None leaves an argument out.
        """
        tensors = {id(value): value for value in arguments.values() if torch.is_tensor(value)}
        operands = {key: self.put(tensor) for key, tensor in tensors.items()}
        self.call(operation, **{name: operands.get(id(value), value) for name, value in arguments.items()})
        after = {key: self.get(operand) for key, operand in operands.items()}
        written = [id(arguments[name]) for name in results]
        for name, value in arguments.items():
            if id(value) in after and id(value) not in written:
                assert same_bits(after[id(value)], value), f"{operation} changed {name}"
        found = [after.get(key) for key in written]
        return found[0] if len(found) == 1 else found

    def allocate(self, dtype, shape, before=0, after=0):
        operand = Operand(next(self.ids), dtype, torch.Size(shape), before, after)
        rows = shape[0] if len(shape) > 1 else 1
        self.send(f"allocate {operand} {NAMES[dtype]} {rows} {operand.shape.numel() // rows} {before} {after}")
        return operand

    def put(self, tensor):
        """The first dimension is the rows. I32 tensors need not be aligned, so they are not."""
        operand = self.allocate(tensor.dtype, tensor.shape, int(tensor.dtype == torch.int32), self.margin)
        self.upload(operand, tensor)
        return operand

    def start_of(self, operand, dtype):
        """The first bytes of an operand, as a single value."""
        value = Operand(next(self.ids), dtype, torch.Size([1]), 0, 0)
        self.send(f"alias {value} {operand} {NAMES[dtype]}")
        return value

    def upload(self, operand, tensor):
        self.send(f"upload {operand}", raw(tensor).join(operand.margins()))

    def get(self, operand):
        self.send(f"download {operand}")
        before, after = operand.margins()
        size = len(before) + operand.shape.numel() * operand.dtype.itemsize + len(after)
        block = self.process.stdout.read(size)
        if len(block) < size:
            self.report_crash()
        intact = block.startswith(before) and block.endswith(after)
        assert intact, f"something was written outside of {operand!r}"
        values = bytearray(block[len(before) : size - len(after)])
        return torch.frombuffer(values, dtype=operand.dtype).reshape(operand.shape)

    def call(self, operation, **arguments):
        words = [f"{name}={value}" for name, value in arguments.items() if value is not None]
        self.send(" ".join(["call", operation, *words]))

    def replay(self, key, calls):
        self.send(" ".join(map(str, ["replay", len(calls), *key])))
        for operation, arguments in calls:
            self.call(operation, **arguments)

    def send(self, line, payload=b""):
        try:
            self.process.stdin.write(line.encode() + b"\n" + payload)
            self.process.stdin.flush()
        except BrokenPipeError:
            self.report_crash()

    def start(self):
        if not self.process and not self.absence:
            self.errors = tempfile.TemporaryFile()  # noqa: SIM115
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
            self.process = subprocess.Popen(self.command, env=THREADS | dict(os.environ), **pipes)
            if not self.process.stdout.readline():
                self.absence = self.stop()
        if self.absence and "CUDA is not available" in self.absence and not os.environ.get("TRAINYARD_REQUIRE_GPU"):
            pytest.skip(self.absence.removeprefix("error: ").split(";")[0])
        assert not self.absence, self.absence

    def stop(self):
        """Returns what the driver had to say."""
        if not self.process:
            return ""
        process, self.process = self.process, None
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=10)
        process.kill()
        with self.errors:
            self.errors.seek(0)
            return f"{self.errors.read().decode(errors='replace')}\nthe driver ended with {process.wait()}"

    def report_crash(self):
        pytest.fail(self.stop(), pytrace=False)


# The emulator has AddressSanitizer to watch the end of an operand, where a margin would blind it.
CPU = Backend("cpu", "conformance_driver", "cpu", margin=64)
CUDA = Backend("cuda", "conformance_driver", "cuda", margin=64)
EMULATED = Backend("emulated", "conformance_driver_emulated", margin=0)


def label(value):
    return "x".join(map(str, value)) if isinstance(value, list) else str(value)


def on_backends(names="", small=((),), large=()):
    """Parametrizes a test over `backend` and `names`. Emulation is slow, and gets only the small cases."""
    cases = []
    for backend in (CPU, CUDA, EMULATED):
        for case in [*small, *([] if backend is EMULATED else large)]:
            values = case if isinstance(case, tuple) else (case,)
            cases.append(pytest.param(backend, *values, id="-".join(map(label, [backend.name, *values]))))

    def decorate(test):
        @functools.wraps(test)
        def run(backend, **arguments):
            torch.manual_seed(0)
            backend.start()
            watchdog = threading.Timer(PATIENCE, backend.process.kill)
            watchdog.start()
            threads = torch.get_num_threads()
            torch.set_num_threads(1)  # its threads spin too
            try:
                test(backend, **arguments)
            finally:
                watchdog.cancel()
                torch.set_num_threads(threads)

        return pytest.mark.parametrize(["backend", *names.split()], cases)(run)

    return decorate


def random(dtype, *shape, spread=1, mean=0):
    return (torch.randn(shape) * spread + mean).to(dtype)


def poison(dtype, *shape):
    """An output that shows any element which is read, or not written."""
    return torch.full(shape, torch.nan, dtype=dtype)


def exact(tensor):
    return tensor.detach().double().requires_grad_()


def same_bits(a, b):
    return a.dtype == b.dtype and raw(a) == raw(b)


def assert_matches(found, expected, tolerance=1e-5, narrowed=F32, roundings=1):
    """Allows one rounding to the type of `found`, and `tolerance` as a share of the largest value.

    That is the error of single precision, which TF32 or a 16-bit sum would miss by far. An operation that may round
    what it goes on computing with names that type as `narrowed`, and is allowed so many more of its `roundings`.
    """
    expected = expected.detach().double().reshape(found.shape)
    share = tolerance + roundings * torch.finfo(narrowed).eps / 2
    limits = torch.finfo(found.dtype)
    atol = share * (expected.abs().max().item() or 1) + limits.smallest_normal * limits.eps
    torch.testing.assert_close(found.double(), expected, rtol=limits.eps / 2, atol=atol)


def scramble(x):
    # Only the low 32 bits of a product are kept, so it does no harm that a tensor's 64 overflow.
    x = (x ^ x >> 16) * 0x85EBCA6B & 0xFFFFFFFF
    x = (x ^ x >> 13) * 0xC2B2AE35 & 0xFFFFFFFF
    return x ^ x >> 16


def dropout(probability, *shape, site=7, first_index=2**32 - 50):
    """The arguments for a backend, and what each element is to be multiplied by."""
    if not probability:
        return {}, torch.ones(shape, dtype=torch.float64)
    seed = torch.randint(-(2**31), 2**31, (2,), dtype=torch.int32)
    first, second = (word & 0xFFFFFFFF for word in seed.tolist())
    index = first_index + torch.arange(torch.Size(shape).numel()).reshape(shape)
    low = scramble(index & 0xFFFFFFFF ^ scramble(first + scramble(site) & 0xFFFFFFFF))
    draw = scramble(low + scramble(second ^ site) + (index >> 32) & 0xFFFFFFFF)
    kept = draw >= int(torch.tensor(probability, dtype=F32).item() * 2**32)
    arguments = {"probability": probability, "seed": seed, "site": site, "first_index": first_index}
    return arguments, kept.double() / (1 - probability)
