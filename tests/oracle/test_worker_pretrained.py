"""Published models, real text, and the way back into Transformers."""

import csv
import shutil
import subprocess

import pytest
import torch
from oracle.architectures import own_data
from oracle.hub import hub_folder
from oracle.references import bert_inputs

SENTENCES = [
    ("A wonderful, warm and funny film.", "good"),
    ("It's dull, and far too long!", "bad"),
    ("I loved every minute of it", "good"),
    ("The café's crème brûlée was awful", "bad"),
]


def starting_from(job, kind, name):
    folder = hub_folder(name, weights=True)
    job.configuration["model"] = {"type": kind, "weights": str(folder)}
    job.train |= {"max_epochs": 1, "dataloader": {"batch_size_per_gpu": 4, "shuffle": False}}
    job.train["checkpoint"] = {"period": {"save_strategy": "no"}}
    del job.configuration["evaluation"]
    return folder


def test_gpt2_has_the_published_logits_and_goes_back_into_transformers(new_job):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    job, text = new_job(), " ".join(sentence for sentence, _ in SENTENCES * 3)
    folder = starting_from(job, "gpt2", "openai-community/gpt2")
    (own_data(job, type="text", sequence_length=16) / "train.txt").write_text(text)
    [fed] = job.fed(1)

    tokens = fed["tokens"].long().view(4, 16)
    assert tokens.flatten().tolist() == AutoTokenizer.from_pretrained(folder)(text).input_ids[:64]
    expected = AutoModelForCausalLM.from_pretrained(folder)(tokens).logits
    torch.testing.assert_close(fed["logits"][:, :50257], expected.flatten(0, 1), rtol=1e-5, atol=1e-3)

    job.train |= {"train_iters_per_epoch": 1, "optimizer": {"type": "SGD", "lr": 1e-3}}
    job.run()
    output = job.work_dir / "output"
    tuned, report = AutoModelForCausalLM.from_pretrained(output, output_loading_info=True)
    assert not any(report.values()), report
    assert AutoTokenizer.from_pretrained(output)(text).input_ids[:64] == tokens.flatten().tolist()
    job.configuration["model"]["weights"] = str(output)
    logits = job.fed(1)[0]["logits"][:, :50257]
    torch.testing.assert_close(logits, tuned(tokens).logits.flatten(0, 1), rtol=1e-5, atol=1e-3)
    assert (logits - fed["logits"][:, :50257]).abs().max() > 0.1
    shutil.rmtree(output)


def test_bert_has_the_published_logits(new_job):
    from transformers import AutoModelForMaskedLM

    job = new_job()
    folder = starting_from(job, "bert", "google-bert/bert-base-uncased")
    (own_data(job, type="text") / "train.txt").write_text("".join(f"{sentence}\n" for sentence, _ in SENTENCES))
    [fed] = job.fed(1)
    expected = AutoModelForMaskedLM.from_pretrained(folder)(**bert_inputs(fed)).logits.flatten(0, 1)
    torch.testing.assert_close(fed["logits"][:, :30522], expected[fed["picked"].flatten().long()], rtol=0, atol=5e-4)


def test_a_fine_tuned_bert_loads_in_transformers_and_predicts_the_same(new_job):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    job = new_job()
    starting_from(job, "bert", "google-bert/bert-base-uncased")
    job.configuration["task"] = "text-classification"
    job.train |= {"max_epochs": 4, "optimizer": {"type": "AdamW", "lr": 5e-5}}
    with (own_data(job, type="csv") / "train.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *SENTENCES])
    assert "and so new: classifier.weight, classifier.bias\n" in job.run()

    output = job.work_dir / "output"
    model, report = AutoModelForSequenceClassification.from_pretrained(output, output_loading_info=True)
    assert not any(report.values()), report
    inputs = AutoTokenizer.from_pretrained(output)([text for text, _ in SENTENCES], padding=True, return_tensors="pt")
    logits = model(**inputs).logits
    assert [model.config.id2label[index] for index in logits.argmax(1).tolist()] == [label for _, label in SENTENCES]
    job.configuration["model"]["weights"] = str(output)
    torch.testing.assert_close(job.fed(1)[0]["logits"], logits, rtol=0, atol=1e-4)
    shutil.rmtree(output)


def test_a_new_gpt2_learns_from_a_stream_of_real_text(new_job):
    if not shutil.which("bible"):
        pytest.skip("needs Debian's bible-kjv")
    job = new_job()
    folder = own_data(job, type="text", tokenizer="bytes", streaming=True)
    for name, verses in [("train", "gen1:1-deu34:12"), ("validation", "jos1:1-jos9:1")]:
        (folder / f"{name}.txt").write_bytes(subprocess.check_output(["bible", "-l9999", verses]))
    sizes = {"vocab_size": 256, "n_positions": 32, "n_embd": 64, "n_head": 2, "n_layer": 2}
    job.configuration["model"] = {"type": "gpt2", **sizes}
    job.configuration["evaluation"] = {"metrics": ["perplexity"], "val_iters_per_epoch": 10}
    job.train |= {"max_epochs": 3, "train_iters_per_epoch": 100, "dataloader": {"batch_size_per_gpu": 8}}
    job.train["optimizer"] = {"type": "AdamW", "lr": 0.003}
    assert "training on a stream with 2 ranks" in job.run(ranks=2)
    perplexities = [line["evaluation/perplexity"] for line in job.log("eval")]
    assert perplexities == sorted(perplexities, reverse=True)
    assert perplexities[-1] < 14  # the letters' frequencies alone give about 20
