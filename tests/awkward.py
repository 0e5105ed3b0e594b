"""Text that a shell, the kubelet, torchrun or mpirun would change if it could."""

ARGUMENTS = [
    "--", "$(HOME)", "$(SET)", "$$(SET)", "$SET", "$$", "two  words", " ", "", "it's", '"quoted"', "back\\slash", "*",
    "a;b|c&d", "`id`", "line\nbreak", "naïve ☃", "--", "--nnodes", "--m", "job-0.job", "${local_rank}", ":",
]  # fmt: skip
HYPERPARAMETERS = {f"h{number:02}": text for number, text in enumerate(ARGUMENTS)}
RECEIVED = ARGUMENTS + [word for name, text in HYPERPARAMETERS.items() for word in (f"--{name}", text)]
ENV = [{"name": "SET", "value": "expanded"}, {"name": "HOME", "value": "/tmp"}]
