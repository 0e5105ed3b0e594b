"""The limits on manifests in docs/limits.md, from both sides and with little memory."""

import json
import resource

import pytest
from cli.program import job, train


def validate(document):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20,) * 2)

    return train("validate", "-", input=document, preexec_fn=cap)


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def script(args):
    return job(script={"entryPoint": "train.py", "args": args})


# The most that passes, what is made of a number, and words of the refusal.
LIMITS = {
    "name": (58, lambda n: job("a" * n), "58"),
    "nodes": (4096, lambda n: job(nodes=n), "spec.nodes"),
    "processes": (1024, lambda n: job(processesPerNode=n), "spec.processesPerNode"),
    "arguments": (1024, lambda n: script(["a"] * n), "spec.script.args"),
    "an argument": (32768, lambda n: script(["a" * n]), "spec.script.args[0]"),
    "env": (256, lambda n: job(env=[{"name": f"A{i}"} for i in range(n)]), "spec.env"),
    "inputs": (20, lambda n: job(inputs=[{"name": f"a{i}", "claimName": "a"} for i in range(n)]), "spec.inputs"),
    "a uri": (4096, lambda n: job(inputs=[{"name": "a", "uri": "https://a/".ljust(n, "a")}]), "spec.inputs[0].uri"),
    "metrics": (40, lambda n: job(metrics=[{"name": f"a{i}", "regex": "(a)"} for i in range(n)]), "spec.metrics"),
    "hyperparameters": (
        47,
        lambda n: job(hyperparameters={f"a{i}": "a" * 1024 for i in range(n)}),
        "the most is 49152",
    ),
    "a hyperparameter's name": (256, lambda n: job(hyperparameters={"a" * n: 1}), "spec.hyperparameters"),
    "nesting": (62, lambda n: job(hyperparameters={"a": nested(n)}), "64 levels"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_the_most_passes_and_one_more_is_refused(limit):
    most, make, words = LIMITS[limit]
    passed, refused = validate(make(most)), validate(make(most + 1))
    assert passed.returncode == 0, passed.stderr
    assert refused.returncode == 1 and words in refused.stderr, refused.stderr


FAR_PAST = {
    "200000 values": "a0: &a0 [a, a]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "more than 200000": "- a\n" * 2_000_000,
    "32 MiB of text": f"a: &a {'a' * (1 << 20)}\nb: [{'*a, ' * 100_000}]\n",
    "8 MiB": "a: " + "a" * (64 << 20),
    "nested": "[" * 1_000_000,
}


@pytest.mark.parametrize("words", FAR_PAST)
def test_a_file_far_past_a_limit_is_refused(words):
    result = validate(FAR_PAST[words])
    assert result.returncode == 1 and words in result.stderr, result.stderr[:500]


def test_a_list_of_many_jobs_passes():
    env = [{"name": f"A{number}", "value": "a"} for number in range(30)]
    result = validate({"kind": "List", "items": [job(f"job-{number}", env=env) for number in range(1000)]})
    assert result.returncode == 0, result.stderr[:500]
