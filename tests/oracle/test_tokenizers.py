"""The worker's tokens are those of Transformers."""

import csv
import functools
import random
import shutil
import unicodedata

import pytest
from oracle.data_driver import ask, batches, joined, load, write
from oracle.hub import hub_folder

UNCASED, CASED, GPT2 = "google-bert/bert-base-uncased", "google-bert/bert-base-cased", "openai-community/gpt2"

AWKWARD = [
    "",
    "Hello I'm a [MASK] model. [mask] x[SEP]y [UNK][PAD] [unused1] ##ing",
    "Héllo, WORLD! $5.00+x_y €5 “a” 我爱NLP 한국어 ｆｕｌｌ ﬁ ½ ² Ⅷ",
    "a\u00a0b\tc\u200bd\0e\ufffdf\x85g\x0bh\x1ci\u2028j\u3000k\ue000l\u0378m\xad",
    "İstanbul ΟΔΟΣ ẞ ǅ e\u0301 a\u0323\u0307 \u037e \u1fef ≠ Å नमस्ते ไทย עִבְרִית",
    "don't DON'T we'll 's ''s 'tis'd   three  \n\n\n  x \t y \r\n ",
    "👩‍👩‍👧 👍🏽 ❤️ \U0002b820\U0002b920",
    "one<|endoftext|> two <|endoftext|><|endoftext|>\n<|endoftext",
    "a" * 100 + " " + "a" * 101 + " " + "é" * 100 + " " + "=" * 3001 + " " * 70,
]
WORDS = ["the", "The", "unbelievably", "'s", "'ll", "'", "1234", "...", "[MASK]", "<|endoftext|>", "Привет", "日本語"]


@functools.cache
def random_texts():
    """Of characters that Unicode has long classed as it does now, since Transformers' tables are of several ages."""
    then, now = unicodedata.ucd_3_2_0.category, unicodedata.category
    every = [c for c in map(chr, range(0x20000)) if then(c) == now(c) and now(c) not in ("Cn", "Cs")]
    kinds = [WORDS, " ", " \n\t", every[:128], every[:1500], every[:9000], every]
    choose = random.Random(1).choice
    return ["".join(choose(choose(kinds)) for _ in range(size % 60)) for size in range(1500)]


@functools.cache
def reference(name):
    folder = hub_folder(name, weights=False)
    from transformers import BertTokenizer, GPT2Tokenizer

    return (GPT2Tokenizer if name == GPT2 else BertTokenizer).from_pretrained(folder)


def assert_same_tokens(folder, tokenizer, kind, texts):
    found = ask({"tokenizer": str(folder), "kind": kind, "texts": texts})["tokens"]
    for text, ours, theirs in zip(texts, found, tokenizer(texts, add_special_tokens=False)["input_ids"], strict=True):
        assert ours == theirs, ascii(text)


@pytest.mark.parametrize("left_out", [["tokenizer.json"], ["vocab.*", "merges.txt"]], ids=["vocab", "json"])
@pytest.mark.parametrize("name", [UNCASED, CASED, GPT2])
def test_tokens_equal_those_of_transformers(tmp_path, name, left_out):
    ignore = shutil.ignore_patterns("model.*", *left_out)
    folder = shutil.copytree(hub_folder(name, weights=False), tmp_path / "tokenizer", ignore=ignore)
    assert_same_tokens(folder, reference(name), "bpe" if name == GPT2 else "wordpiece", AWKWARD + random_texts())


@pytest.mark.parametrize("name", [UNCASED, GPT2])
def test_a_saved_tokenizer_keeps_its_added_tokens(tmp_path, name):
    tokenizer = type(reference(name)).from_pretrained(hub_folder(name, weights=False))
    tokenizer.add_tokens(["Trainyard", "train"])
    tokenizer.save_pretrained(tmp_path)
    texts = ["A Trainyard, TRAINYARDS and restraint", *AWKWARD]
    assert_same_tokens(tmp_path, tokenizer, "bpe" if name == GPT2 else "wordpiece", texts)


def test_the_other_models_tokenizer_is_refused():
    for name, kind in [(GPT2, "wordpiece"), (CASED, "bpe")]:
        assert (
            "kind of tokenizer" in ask({"tokenizer": str(hub_folder(name, False)), "kind": kind, "texts": []})["error"]
        )


@pytest.mark.parametrize("length", [12, 13])
def test_pairs_are_cut_as_transformers_cuts_them(tmp_path, length):
    pairs = [("a " * first, "b " * second) for first in range(1, 17) for second in range(1, 17)]
    with open(tmp_path / "train.csv", "w") as file:
        csv.writer(file).writerows([("text", "pair", "label"), *[(*pair, 0) for pair in pairs]])
    dataset = {"type": "csv", "path": tmp_path, "text_pair_column": "pair", "sequence_length": length}
    dataset["tokenizer"] = str(hub_folder(UNCASED, weights=False))
    [batch] = batches(load({"type": "bert"}, dataset, top={"task": "text-classification"})["training"])
    expected = reference(UNCASED)(pairs, truncation=True, max_length=length, padding=True, return_tensors="np")
    assert batch["tokens"] == expected["input_ids"].ravel().tolist()
    assert batch["types"] == expected["token_type_ids"].ravel().tolist()


@pytest.mark.parametrize("streaming", [False, True])
def test_long_files_are_tokenized_as_if_whole_and_joined_by_end_of_text(tmp_path, streaming):
    long = " \n\n".join(random_texts()).replace("\r", "").replace("\0", "") * 2
    assert len(long.encode()) > 3 * 2**16
    write(tmp_path, {"train1.txt": long, "train2.txt": "The end.\n"})
    dataset = {"type": "text", "path": tmp_path, "tokenizer": str(hub_folder(GPT2, False)), "streaming": streaming}
    labels = joined(load({"type": "gpt2"}, dataset)["training"], "labels")
    assert [label for label in labels if label >= 0] == reference(GPT2).encode(long + "<|endoftext|>The end.\n")[1:]
