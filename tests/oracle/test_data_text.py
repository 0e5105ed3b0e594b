"""Data for GPT-2 and BERT, with tokenizers that the tests make."""

import gzip
import io
import json
import struct

import numpy as np
import pytest
from oracle.data_driver import EVALUATED, batches, joined, load, refusal, write

GPT2 = {"type": "gpt2", "vocab_size": 300, "n_positions": 4}
BERT = {"type": "bert", "vocab_size": 1005, "max_position_embeddings": 40}
CLASSIFY = {"task": "text-classification"}
PAD, UNK, CLS, SEP, MASK = range(1000, 1005)
TOKENS = np.arange(10, 300, 3)

streamed_or_not = pytest.mark.parametrize("streaming", [False, True])


def assert_windows(split, tokens):
    tokens, spare = list(tokens), -(len(tokens) - 1) % 4
    assert joined(split, "tokens") == tokens[:-1] + [0] * spare
    assert joined(split, "labels") == tokens[1:] + [-1] * spare
    assert sum(step["labels"] for step in split["steps"]) == len(tokens) - 1


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def llmc(magic, dtype):
    return struct.pack("<256i", magic, 1, len(TOKENS), *[0] * 253) + TOKENS.astype(dtype).tobytes()


@streamed_or_not
@pytest.mark.parametrize(
    ("content", "width"),
    [
        (TOKENS.astype("u2").tobytes(), 2),
        (gzip.compress(TOKENS.astype("u4").tobytes()), 4),
        (npy(TOKENS), 2),
        (llmc(20240520, "u2"), 4),
        (llmc(20240801, "u4"), 2),
    ],
    ids=["bare", "gzipped", "npy", "llmc16", "llmc32"],
)
def test_every_token_but_the_first_is_a_label_once(tmp_path, content, width, streaming):
    write(tmp_path, {"web_train_01.bin": content})
    dataset = {"type": "tokens", "path": tmp_path, "token_bytes": width, "streaming": streaming}
    assert_windows(load(GPT2, dataset)["training"], TOKENS)


@streamed_or_not
def test_no_window_spans_two_token_files(tmp_path, streaming):
    shards = {f"train{i}.bin": np.array(part, "u2").tobytes() for i, part in enumerate([[1, 2, 3], [], [4], [5, 6]])}
    training = load(GPT2, {"type": "tokens", "path": write(tmp_path, shards), "streaming": streaming})["training"]
    assert joined(training, "labels") == [2, 3, -1, -1, 6, -1, -1, -1]


@streamed_or_not
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(np.array([1] * 3000 + [300])), "has the token 300 at index 3000"),
        (npy(np.array([1, -1])), "model.vocab_size: is 300"),
        (npy(TOKENS / 1), "does not hold whole numbers"),
        (llmc(20240520, "u2")[:-2], "has fewer than"),
        (TOKENS.astype("u4").tobytes(), "set dataset.token_bytes to 4"),
        (b"\1\0\2\0\3", "ends within a token"),
        (b"1 2 3 4 " * 10, "holds text"),
        (b"\1\0", "holds no samples"),
    ],
    ids=range(8),
)
def test_bad_tokens_are_refused(tmp_path, content, cause, streaming):
    dataset = {"type": "tokens", "path": write(tmp_path, {"train.bin": content}), "streaming": streaming}
    assert cause in refusal(GPT2, dataset)


@streamed_or_not
def test_text_as_bytes_has_plain_line_ends_and_breaks_between_documents(tmp_path, streaming):
    write(tmp_path, {"a.txt": "\ufeffé\r\n\r\nb", "b.txt.gz": gzip.compress(b"end\n"), "README.txt": "no data"})
    dataset = {"type": "text", "path": tmp_path, "tokenizer": "bytes", "streaming": streaming}
    assert_windows(load(GPT2, dataset)["training"], "é\n\nb\nend\n".encode())
    assert "the tokenizer has 256 tokens" in refusal(GPT2 | {"vocab_size": 255}, dataset)
    write(tmp_path, {"a.jsonl": '{"text": "one"}\n\n{"text": ""}\n{"text": "t\\u00e9"}'})
    assert_windows(load(GPT2, dataset | {"type": "jsonl"})["training"], "one\nté".encode())


def test_too_much_text_is_refused_at_once(tmp_path):
    with open(tmp_path / "train.txt", "wb") as file:
        file.truncate(2**30 + 1)
    assert "set dataset.streaming" in refusal(GPT2, {"type": "text", "path": tmp_path, "tokenizer": "bytes"})


def for_bert(folder, kind, files, **keys):
    """Each number below 1000 is the token of that id."""
    vocabulary = [*map(str, range(1000)), "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    write(folder, files | {"vocab.txt": "\r\n".join(vocabulary)})
    return {"type": kind, "path": folder, "tokenizer": str(folder)} | keys


@streamed_or_not
@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("csv", 'label,Text,second\r\n1,"1\r\n2 """,3\r\n\r\n0,4,\r\n'),
        ("csv", gzip.compress(b'text\tsecond\tlabel\n1 2 "\t3\t1\n4\t\t0\n', mtime=0)),
        ("jsonl", '\ufeff{"text": "1 2 ?", "second": 3, "label": 1}\n\n{"label": "0", "TEXT": "4", "second": ""}\n'),
    ],
    ids=["csv", "tsv", "jsonl"],
)
def test_pairs_are_wrapped_typed_and_padded(tmp_path, kind, content, streaming):
    dataset = for_bert(tmp_path, kind, {f"train.{kind}": content}, text_pair_column="second", streaming=streaming)
    data = load(BERT, dataset, top=CLASSIFY)
    [batch] = batches(data["training"])
    assert batch["tokens"] == [CLS, 1, 2, UNK, SEP, 3, SEP] + [PAD] * 9 + [CLS, 4, SEP, SEP] + [PAD] * 12
    assert batch["types"] == [0] * 5 + [1, 1] + [0] * 12 + [1] + [0] * 12
    assert (batch["lengths"], batch["picked"], batch["labels"]) == ([7, 4], [0, 16], [1, 0])
    assert data["tokenizer_files"] == ["vocab.txt"]


def test_words_keep_the_classes_that_the_weights_give_them(tmp_path):
    dataset = for_bert(tmp_path, "csv", {"train.csv": "text,label\n1,good\n2,bad\n"})
    assert joined(load(BERT, dataset, top=CLASSIFY)["training"], "labels") == [1, 0]
    write(tmp_path, {"config.json": json.dumps({"id2label": {0: "GOOD", 1: "BAD"}})})
    data = load(BERT | {"weights": str(tmp_path)}, dataset, top=CLASSIFY)
    assert (data["label_names"], joined(data["training"], "labels")) == (["GOOD", "BAD"], [0, 1])


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("jsonl", '[{"text": "1", "label": 0}]', "line 1, is not a JSON object"),
        ("jsonl", '\n{"sentence": "1", "label": 0}', 'line 2, has no member "text" (it has label, sentence)'),
        ("jsonl", '{"text": null, "label": 0}', 'has null for "text"'),
        ("jsonl", '{"text": "1", "label": 2}', "model.num_labels: is 2 but"),
        ("csv", 'text\tlabel\n"1\t0\n2"\t1\n', "line 2, has a quote that seems to run on"),
    ],
)
def test_bad_rows_of_text_are_refused(tmp_path, kind, content, cause):
    assert cause in refusal(BERT, for_bert(tmp_path, kind, {f"train.{kind}": content}), top=CLASSIFY)


def masks(split):
    """For each sample, its masked places with the token shown and the label."""
    for batch in batches(split):
        rows = [[] for _ in range(batch["rows"])]
        assert len(set(batch["picked"])) == batch["rows"] * {16: 2, 32: 5, 40: 6}[batch["length"]]
        for place, label in zip(batch["picked"], batch["labels"], strict=True):
            if label >= 0:
                rows[place // batch["length"]].append((place % batch["length"], batch["tokens"][place], label))
        yield from rows


def test_masks_follow_berts_shares_and_depend_on_seed_epoch_and_sample_alone(tmp_path):
    lengths = [1 + i % 50 for i in range(600)]
    text = "\n\n".join(" ".join(map(str, range(1, length + 1))) for length in lengths)
    dataset = for_bert(tmp_path, "text", {"train.txt": text, "val.txt": "\u200b\n" + "1 2 3 4 5 6 7\n" * 20})
    data = load(BERT, dataset, batch=600, steps=2, top=EVALUATED)
    both = list(masks(data["training"]))
    first = both[:600]
    assert [len(row) for row in first] == [max(1, int(0.15 * min(length, 38) + 0.5)) for length in lengths]
    assert all(place == label for row in both for place, _, label in row)
    shown = np.array([(token == MASK, token == label) for row in both for _, token, label in row])
    np.testing.assert_allclose(shown.mean(0), [0.8, 0.1], atol=0.02)
    assert first != both[600:]
    assert data["training"]["steps"][0]["labels"] == -1
    assert [label for _, _, label in next(masks(data["evaluation"]))] == [UNK]

    assert list(masks(load(BERT, dataset | {"streaming": True}, batch=8, steps=150)["training"])) == both
    shuffled = load(BERT, dataset, train={"dataloader": {"batch_size_per_gpu": 7}})
    assert sorted(masks(shuffled["training"])) == sorted(first)
    assert list(masks(load(BERT, dataset, train={"seed": 1})["training"])) != first
