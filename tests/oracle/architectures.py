"""A small model of each kind, with data for it. Each function makes a job train that for ten steps of 12 samples."""

import json
import random

WORDS = [f"w{number}" for number in range(70)]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
NODES, FEATURES = 60, 9


def own_data(job, **dataset):
    folder = job.folder / "data"
    folder.mkdir(parents=True)
    job.configuration["dataset"] = {"path": str(folder), **dataset}
    return folder


def mlp(job, dropout):
    job.configuration["model"]["layers"] = [36, 600, 600, 20, 5]  # several buckets


def cnn(job, dropout, batch_norm=False):
    norm2d, norm1d = ([{"type": f"BatchNorm{n}d"}] * batch_norm for n in (2, 1))
    layers = [
        {"type": "Conv2d", "out_channels": 8, "kernel_size": 3, "padding": 1},
        *norm2d,
        {"type": "ReLU"},
        {"type": "MaxPool2d", "kernel_size": 2, "stride": 1},
        {"type": "Conv2d", "out_channels": 6, "kernel_size": 3, "stride": 2, "padding": 2, "bias": False},
        {"type": "SiLU"},
        {"type": "AvgPool2d", "kernel_size": 2},
        {"type": "Flatten"},
        {"type": "Dropout", "p": dropout},
        {"type": "Linear", "out_features": 20, "bias": False},
        *norm1d,
        {"type": "GELU"},
        {"type": "LayerNorm"},
        {"type": "Tanh"},
        {"type": "Linear", "out_features": 9},
        {"type": "Sigmoid"},
        {"type": "Linear", "out_features": 5},
    ]
    job.configuration["model"] = {"type": "sequential", "input_shape": [1, 6, 6], "layers": layers}


def normalized_cnn(job, dropout):
    cnn(job, dropout, batch_norm=True)


def gpt2(job, dropout):
    sizes = {"vocab_size": 259, "n_positions": 24, "n_embd": 128, "n_head": 2, "n_layer": 3}
    dropouts = dict.fromkeys(["embd_pdrop", "resid_pdrop", "attn_pdrop"], dropout)
    job.configuration["model"] = {"type": "gpt2", **sizes, **dropouts}
    job.configuration["evaluation"] = {"metrics": ["perplexity"]}
    folder = own_data(job, type="text", tokenizer="bytes", sequence_length=20)
    for name, words in [("train", 1000), ("validation", 150)]:
        (folder / f"{name}.txt").write_text(" ".join(random.Random(name).choices(WORDS, k=words)))


def bert(job, dropout, task):
    sizes = {"hidden_size": 24, "num_attention_heads": 3, "num_hidden_layers": 3, "intermediate_size": 40}
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    limits = {"vocab_size": len(VOCABULARY), "max_position_embeddings": 16}
    job.configuration |= {
        "task": task,
        "model": {"type": "bert", "initializer_range": 0.1, **sizes, **dropouts, **limits},
    }
    folder = own_data(job, type="jsonl", tokenizer=str(job.folder / "tokenizer"))
    (job.folder / "tokenizer").mkdir()
    (job.folder / "tokenizer/vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    for name, count in [("train", 130), ("validation", 31)]:
        draw = random.Random(name)
        texts = [[" ".join(draw.choices(WORDS, k=draw.randint(1, 6))) for _ in "ab"] for _ in range(count)]
        rows = [{"text": first, "second": second, "label": len(first) % 3} for first, second in texts]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def masked_bert(job, dropout):
    bert(job, dropout, "fill-mask")
    job.configuration["dataset"]["mask_probability"] = 0.3


def classifying_bert(job, dropout):
    bert(job, dropout, "text-classification")
    job.configuration["model"]["num_labels"] = 3
    job.configuration["dataset"]["text_pair_column"] = "second"


def graph():
    """Each node's features and label, and the edges. Neighbours tend to share a label."""
    draw = random.Random(0)
    words = [sorted({node % 3, *draw.sample(range(FEATURES), 2)}) for node in range(NODES)]
    pairs = [sorted(draw.sample(range(NODES), 2)) for _ in range(300)]
    edges = sorted({(u, v) for u, v in pairs if u % 3 == v % 3 or draw.random() < 0.1})
    return words, [node % 3 for node in range(NODES)], edges


def gcn(job, dropout):
    job.configuration["model"] = {"type": "gcn", "layers": [FEATURES, 16, 3], "dropout": dropout}
    job.train["max_epochs"] = 10
    folder = own_data(job, type="graph")
    words, labels, edges = graph()
    splits = ["train"] * 12 + ["val"] * 17 + ["none"] * 6 + ["test"] * 25
    nodes = [f"{n}\t{labels[n]}\t{splits[n]}\t{' '.join(map(str, words[n]))}\n" for n in range(NODES)]
    (folder / "nodes.tsv").write_text("node\tlabel\tsplit\twords\n" + "".join(nodes))
    (folder / "edges.tsv").write_text("u\tv\n" + "".join(f"{u}\t{v}\n" for u, v in edges))


ALL = {make.__name__: make for make in [mlp, cnn, normalized_cnn, gpt2, masked_bert, classifying_bert, gcn]}


def configure(job, name, dropout=0.0, replicas=1):
    # Adam magnifies the rounding of a gradient that is zero in theory, unless its eps is well above that.
    optimizer = {"type": "AdamW", "lr": 0.001, "eps": 1e-4, "options": {"grad_clip": {"max_norm": 0.5}}}
    loader = {"batch_size_per_gpu": 12 // replicas}
    job.train |= {"max_epochs": 1, "train_iters_per_epoch": 10, "dataloader": loader, "optimizer": optimizer}
    job.log_every_step()
    ALL[name](job, dropout)
    return job
