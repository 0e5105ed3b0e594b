"""The models of architectures.py in PyTorch and Transformers. Each function returns one, and its loss for a step."""

import torch
from oracle import architectures
from oracle.workers import torch_model
from torch import nn
from torch.nn import functional


def on_pictures(model, data, shape):
    inputs, labels = (part.split(12) for part in data.train)
    return model, lambda step: functional.cross_entropy(model(inputs[step].view(-1, *shape)), labels[step])


def mlp(job, data):
    return on_pictures(torch_model(job.configuration["model"]["layers"]), data, [36])


def cnn(job, data, batch_norm=False):
    model = nn.Sequential(
        *[nn.Conv2d(1, 8, 3, padding=1), *[nn.BatchNorm2d(8)] * batch_norm, nn.ReLU(), nn.MaxPool2d(2, 1)],
        *[nn.Conv2d(8, 6, 3, 2, 2, bias=False), nn.SiLU(), nn.AvgPool2d(2), nn.Flatten(), nn.Dropout(0)],
        *[nn.Linear(24, 20, bias=False), *[nn.BatchNorm1d(20)] * batch_norm, nn.GELU(), nn.LayerNorm(20), nn.Tanh()],
        *[nn.Linear(20, 9), nn.Sigmoid(), nn.Linear(9, 5)],
    )
    return on_pictures(model, data, [1, 6, 6])


def normalized_cnn(job, data):
    return cnn(job, data, batch_norm=True)


def transformer(job, kind):
    import transformers

    options = {key: value for key, value in job.configuration["model"].items() if key != "type"}
    model_class = getattr(transformers, kind)
    model = model_class(model_class.config_class(**options))
    for parameter in model.parameters():  # so that no bias is 0 and no scale is 1
        parameter.data += torch.randn_like(parameter) * 0.02
    return model


def gpt2(job, data):
    model = transformer(job, "GPT2LMHeadModel")
    windows = torch.tensor(list((job.folder / "data/train.txt").read_bytes())).unfold(0, 21, 20).split(12)

    def loss(step):
        logits = model(windows[step][:, :-1]).logits
        return functional.cross_entropy(logits.flatten(0, 1), windows[step][:, 1:].flatten())

    return model, loss


def bert_inputs(fed):
    """A step of Job.fed(), as Transformers takes it."""
    lengths = fed["lengths"].flatten()
    tokens, types = (fed[name].long().view(len(lengths), -1) for name in ("tokens", "types"))
    mask = torch.arange(tokens.shape[1]) < lengths[:, None]
    return {"input_ids": tokens, "token_type_ids": types, "attention_mask": mask.long()}


def masked_bert(job, data):
    model, fed = transformer(job, "BertForMaskedLM"), job.fed(10)

    def loss(step):
        inputs, picked, labels = bert_inputs(fed[step]), fed[step]["picked"].long(), fed[step]["labels"].long()
        all_labels = torch.full([inputs["input_ids"].numel()], -100)
        all_labels[picked[labels >= 0]] = labels[labels >= 0]
        return model(**inputs, labels=all_labels.view_as(inputs["input_ids"])).loss

    return model, loss


def classifying_bert(job, data):
    model, fed = transformer(job, "BertForSequenceClassification"), job.fed(10)
    return model, lambda step: model(**bert_inputs(fed[step]), labels=fed[step]["labels"].long().flatten()).loss


def gcn(job, data):
    words, labels, edges = architectures.graph()
    features = torch.tensor([[float(word in own) for word in range(architectures.FEATURES)] for own in words])
    features /= features.sum(1, keepdim=True)
    adjacency = torch.eye(architectures.NODES)
    for u, v in edges:
        adjacency[u, v] = adjacency[v, u] = 1
    scale = adjacency.sum(1).rsqrt()
    adjacency = scale[:, None] * adjacency * scale

    model = nn.ModuleDict({"layers": nn.ModuleList([nn.Module(), nn.Module()])})
    for layer, shape in zip(model.layers, [(architectures.FEATURES, 16), (16, 3)], strict=True):
        layer.weight, layer.bias = nn.Parameter(torch.randn(shape)), nn.Parameter(torch.randn(shape[1]) * 0.1)

    def loss(step):
        first, second = model.layers
        hidden = (adjacency @ features @ first.weight + first.bias).relu()
        logits = adjacency @ hidden @ second.weight + second.bias
        return functional.cross_entropy(logits[:12], torch.tensor(labels[:12]))

    return model, loss
