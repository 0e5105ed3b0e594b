"""Optimizers, clipping and loss scaling."""

import struct

import pytest
import torch
from oracle.conformance import BF16, F16, F32, NAMES, assert_matches, on_backends, random, same_bits
from oracle.tensor_files import raw

# UpdateState: the sum of squares, the updates, the loss scale, then what only the backend reads.
STATE = struct.Struct("<dqfiiffff4x")

OPTIMIZERS = {
    "plain": ("SGD", {}),
    "decay": ("SGD", {"weight_decay": 0.1, "dampening": 0.5}),
    "dampened": ("SGD", {"momentum": 0.9, "dampening": 0.3}),
    "nesterov": ("SGD", {"momentum": 0.8, "weight_decay": 0.1, "nesterov": True}),
    "adam": ("Adam", {"betas": (0.9, 0.999), "eps": 1e-8}),
    "adam_decay": ("Adam", {"betas": (0.8, 0.95), "eps": 1e-2, "weight_decay": 0.1}),
    "adamw": ("AdamW", {"betas": (0.9, 0.95), "eps": 1e-6, "weight_decay": 0.1}),
}


class Training:
    """Weights in two parts, updated by a backend and by PyTorch side by side."""

    def __init__(self, backend, optimizer, size, narrow=None, scaler=None, **rule):
        name, settings = OPTIMIZERS[optimizer]
        self.backend, self.scaler = backend, scaler or torch.amp.GradScaler("cpu", enabled=False)
        self.rule = {"optimizer": name, **settings, **rule}
        self.rule["beta1"], self.rule["beta2"] = self.rule.pop("betas", (0.9, 0.999))
        self.exact = [random(F32, count).double() for count in (size, 5)]
        self.optimizer = getattr(torch.optim, name)(self.exact, **settings)
        self.scaler.scale(torch.ones(1))  # makes it set up its state
        state = STATE.pack(0, 0, self.scaler.get_scale(), 0, 0, 1, 0, 1, 1)
        self.state = backend.put(torch.frombuffer(bytearray(state), dtype=torch.uint8))
        self.sum_of_squares = backend.start_of(self.state, torch.float64)
        self.lr = backend.allocate(F32, [1], before=1)
        zeroed = ["gradients", *(["first", "second"] if name != "SGD" else ["first"] * ("momentum" in settings))]
        self.parts = []
        for weights in self.exact:
            tensors = {"weights": weights.float()} | {key: torch.zeros(len(weights)) for key in zeroed}
            tensors |= {"narrow": weights.to(narrow)} if narrow else {}
            self.parts.append({key: backend.put(tensor) for key, tensor in tensors.items()})

    def step(self, lr, spread=1, spoiled_by=None):
        backend = self.backend
        backend.upload(self.lr, torch.tensor([lr]))
        calls = []
        for weights, part in zip(self.exact, self.parts, strict=True):
            gradients = random(F32, len(weights), spread=spread * self.scaler.get_scale())
            if spoiled_by and part is self.parts[0]:
                gradients[-1] = spoiled_by
            weights.grad = gradients.double()
            backend.upload(part["gradients"], gradients)
            calls.append(("sum_squares", {"values": part["gradients"], "total": self.sum_of_squares}))
        calls.append(("begin_update", {**self.rule, "lr": self.lr, "state": self.state}))
        calls += [("update", {**self.rule, "state": self.state, **part}) for part in self.parts]
        backend.replay([self.state.id], calls)

        self.optimizer.param_groups[0]["lr"] = lr
        self.scaler.unscale_(self.optimizer)
        if "max_norm" in self.rule:
            torch.nn.utils.clip_grad_norm_(self.exact, self.rule["max_norm"])
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.compare()

    def compare(self):
        assert STATE.unpack(raw(self.backend.get(self.state)))[2] == self.scaler.get_scale()
        for weights, part in zip(self.exact, self.parts, strict=True):
            found = {key: self.backend.get(operand) for key, operand in part.items()}
            assert_matches(found["weights"], weights, tolerance=1e-6)
            assert not found["gradients"].any()
            if "narrow" in found:
                assert same_bits(found["narrow"], found["weights"].to(found["narrow"].dtype))
            for theirs, ours in {"momentum_buffer": "first", "exp_avg": "first", "exp_avg_sq": "second"}.items():
                if (moments := self.optimizer.state[weights].get(theirs)) is not None:
                    assert_matches(found[ours], moments)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@on_backends("size", [3, 1031], large=[2**17 + 5])
def test_optimizer_over_steps_with_a_changing_rate(backend, size, optimizer):
    training = Training(backend, optimizer, size)
    for lr in (0.05, 0.1, 0.0, 0.02):
        training.step(lr)


@pytest.mark.parametrize("narrow", [F16, BF16], ids=NAMES.get)
@on_backends("optimizer size", [("plain", 1031), ("adamw", 264)], large=[("nesterov", 2**17 + 5)])
def test_clipping_shortens_only_long_gradients(backend, optimizer, size, narrow):
    training = Training(backend, optimizer, size, narrow, max_norm=size**0.5)
    for spread in (30, 0.1, 2):
        training.step(0.1, spread)


@pytest.mark.parametrize("clipping", [{}, {"max_norm": 3}], ids=["unclipped", "clipped"])
@on_backends("optimizer", ["dampened", "adamw"])
def test_an_overflow_skips_the_step_and_the_scale_moves_as_in_grad_scaler(backend, optimizer, clipping):
    policy = {"growth_factor": 4.0, "backoff_factor": 0.25, "growth_interval": 2}
    scaler = torch.amp.GradScaler("cpu", init_scale=1024.0, **policy)
    training = Training(backend, optimizer, 70, F16, scaler, skips_overflow=True, **policy, **clipping)
    for spoiled_by in (torch.inf, None, torch.nan, None, None, None, -torch.inf, None, None):
        training.step(0.05, spoiled_by=spoiled_by)


@on_backends()
def test_a_fixed_scale_stays_and_still_skips_an_overflow(backend):
    scaler = torch.amp.GradScaler("cpu", init_scale=128.0)
    scaler.set_backoff_factor(1.0)
    training = Training(backend, "adam", 70, F16, scaler, skips_overflow=True, growth_factor=2, backoff_factor=0.5)
    for spoiled_by in (None, torch.inf, None):
        training.step(0.05, spoiled_by=spoiled_by)


@on_backends("size", [1, 33, 4099], large=[2**20 + 7])
def test_squares_are_added_to_the_total_with_the_same_bits_each_time(backend, size):
    values, before = random(F32, size), torch.tensor([2.5], dtype=torch.float64)
    totals = [backend("sum_squares", "total", values=values, total=before) for _ in range(3)]
    assert_matches(totals[0], values.double().square().sum() + before, tolerance=1e-6)
    assert all(same_bits(total, totals[0]) for total in totals)
