"""Every model computes what PyTorch does, and on a GPU what it does on the CPU."""

import shutil

import pytest
import torch
from oracle import architectures, references

each_model = pytest.mark.parametrize("name", architectures.ALL)


def beside_pytorch(job, name, data):
    architectures.configure(job, name)
    job.train["dataloader"]["shuffle"] = False
    torch.manual_seed(0)
    model, loss = getattr(references, name)(job, data)
    job.start_from(model)
    return model, loss


@each_model
def test_the_gradient_of_every_parameter_matches_pytorch(new_job, data, name):
    job = new_job()
    model, loss = beside_pytorch(job, name, data)
    job.train |= {"max_epochs": 1, "train_iters_per_epoch": 1, "optimizer": {"type": "SGD", "momentum": 0.9}}
    job.run()
    loss(0).backward()

    # After one step the velocity is the gradient.
    optimizer = torch.optim.SGD(model.parameters())
    optimizer.load_state_dict(job.load("epoch_1_trainer_state.pth")["optimizer"])
    for key, parameter in model.named_parameters():
        error = (optimizer.state[parameter]["momentum_buffer"] - parameter.grad).abs().max()
        assert error < 1e-4 * parameter.grad.abs().max() + 1e-7, key


@each_model
def test_ten_steps_match_pytorch(new_job, data, name):
    job = new_job()
    model, loss = beside_pytorch(job, name, data)
    job.run()

    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=0.001, eps=1e-4), []
    for step in range(10):
        optimizer.zero_grad()
        losses.append(loss(step))
        losses[-1].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
    assert job.losses() == pytest.approx([value.item() for value in losses], abs=2e-5)
    torch.testing.assert_close(job.load("output/pytorch_model.bin"), dict(model.state_dict()), rtol=0, atol=5e-5)


@each_model
def test_evaluate_gives_the_metrics_that_the_model_had_in_memory(new_job, device, name):
    job = architectures.configure(new_job(device), name, dropout=0.1)
    job.run()
    # The result stands on its own.
    job.configuration["model"]["weights"] = "gone"
    shutil.rmtree(job.folder / "tokenizer", ignore_errors=True)
    metrics = job.evaluate(job.work_dir / "output/pytorch_model.bin")
    metrics["eval_loss"] = metrics.pop("loss")
    assert len(metrics) == 2
    assert metrics == pytest.approx({key: job.metrics()[key] for key in metrics}, rel=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@each_model
def test_each_device_and_precision_follows_the_cpu_in_float32(new_job, device, name, dtype):
    exact, job = (architectures.configure(new_job(where), name, dropout=0.1) for where in ("cpu", device))
    if dtype != "float32":
        scale = {"loss_scale": 128.0} if dtype == "float16" else {}
        job.train["hooks"] = [{"type": "TorchAMPOptimizerHook", "dtype": dtype, **scale}]
    exact.run()
    job.run()
    tolerance = {"float32": 5e-5, "float16": 5e-3, "bfloat16": 3e-2}[dtype]
    assert job.losses() == pytest.approx(exact.losses(), abs=tolerance)
    assert job.metrics()["eval_loss"] == pytest.approx(exact.metrics()["eval_loss"], abs=tolerance)
    assert dtype == "float32" or job.losses() != exact.losses()


@pytest.mark.parametrize(
    ("hook", "dtype"),
    [
        ({"type": "TorchAMPOptimizerHook"}, torch.float16),
        ({"type": "TorchAMPOptimizerHook", "dtype": "bfloat16"}, torch.bfloat16),
        ({"type": "ApexAMPOptimizerHook"}, torch.float16),
        ({"type": "ApexAMPOptimizerHook", "opt_level": "O0"}, torch.float32),
    ],
)
def test_the_logits_have_the_type_of_the_precision(new_job, hook, dtype):
    job = architectures.configure(new_job(), "gpt2")
    job.train["hooks"] = [hook]
    assert job.fed(1)[0]["logits"].dtype == dtype


def test_dropout_changes_training_and_leaves_evaluation_alone(new_job):
    dropping, plain = (
        architectures.configure(new_job(), "gpt2", dropout=0.3),
        architectures.configure(new_job(), "gpt2"),
    )
    for job in (dropping, plain):
        job.train["optimizer"]["lr"] = 0
        job.run()
    assert all(ours != theirs for ours, theirs in zip(dropping.losses(), plain.losses(), strict=True))
    assert dropping.metrics()["eval_loss"] == pytest.approx(plain.metrics()["eval_loss"], abs=1e-9)


def test_a_graph_is_tested_at_the_end(new_job):
    job = architectures.configure(new_job(), "gcn", dropout=0.5)
    job.train |= {"max_epochs": 60, "optimizer": {"type": "Adam", "lr": 0.02}}
    assert job.run().splitlines()[-1] == f"Test accuracy {job.metrics()['test_accuracy']:.4f}"
    assert job.metrics()["test_accuracy"] > 0.8
