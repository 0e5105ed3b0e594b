"""The worker's file formats, against the programs that define them."""

import collections
import json
import pickle
import struct
import subprocess
import zipfile

import pytest
import torch
from oracle.workers import BUILD, PATIENCE

REFUSED, CANNOT_OPEN = 1, 2
OLD_FORMAT = {"_use_new_zipfile_serialization": False}


def drive(*words, code=0):
    result = subprocess.run(
        [BUILD / "tests/formats_driver", *map(str, words)], capture_output=True, errors="replace", timeout=PATIENCE
    )
    assert result.returncode == code, result.stderr
    return result.stdout + result.stderr


def plain(value):
    """Comparable with ==, and with tuples as lists."""
    if isinstance(value, torch.Tensor):
        return ("tensor", value.dtype, value.shape, value.tolist())
    if isinstance(value, dict):
        return [(plain(key), plain(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return (type(value), value)


def training_state():
    model = torch.nn.Sequential(torch.nn.Linear(5, 4), torch.nn.BatchNorm1d(4))
    optimizer = torch.optim.AdamW(model.parameters())
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 5])
    model(torch.randn(3, 5)).square().sum().backward()
    optimizer.step()
    return {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}


def all_kinds():
    cube = torch.arange(60.0).reshape(3, 4, 5)
    types = ["float64", "float16", "bfloat16", "int64", "int32", "int16", "int8", "uint8", "bool"]
    return {
        "training": training_state(),
        "types": [cube.to(getattr(torch, name)) for name in types],
        "views": [cube, cube[1], cube.permute(2, 0, 1), cube[1:, ::2, 1::3], cube[0, 0].expand(2, 5), cube[2, 3, 4]],
        "empty": [torch.zeros(0, 3), [], {}, (), ""],
        "wrapped": [torch.nn.Parameter(cube), cube.shape],
        "numbers": [0, 255, 256, 65536, -1, 2**31, -(2**40), 2**63 - 1, -(2**63), 0.1, float("inf"), True, False, None],
        7: {f"é{i}": i for i in range(1500)},  # several batches, and more slots than a byte counts
    }


@pytest.mark.parametrize("options", [{}, OLD_FORMAT], ids=["zip", "before_1.6"])
def test_what_pytorch_saves_is_read_and_written_back_for_it(tmp_path, options):
    value = all_kinds()
    torch.save(value, tmp_path / "theirs", **options)
    drive("copy", tmp_path / "theirs", tmp_path / "ours")
    for mapped in (False, True):
        assert plain(torch.load(tmp_path / "ours", weights_only=True, mmap=mapped)) == plain(value)
    drive("copy", tmp_path / "ours", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "ours").read_bytes()


def test_our_file_is_an_aligned_zip_that_keeps_ties(tmp_path):
    weight = torch.randn(3, 7)
    torch.save({"a": weight, "b": torch.randn(3), "tied": weight}, tmp_path / "theirs")
    drive("copy", tmp_path / "theirs", tmp_path / "ours")
    loaded = torch.load(tmp_path / "ours", weights_only=True)
    assert loaded["a"].data_ptr() == loaded["tied"].data_ptr()
    content = (tmp_path / "ours").read_bytes()
    with zipfile.ZipFile(tmp_path / "ours") as archive:
        assert archive.testzip() is None
        for start in (entry.header_offset for entry in archive.infolist()):
            assert (start + 30 + sum(struct.unpack_from("<HH", content, start + 26))) % 64 == 0


def test_damage_anywhere_is_refused_or_changes_nothing(tmp_path):
    value = {"w": torch.randn(2, 3).T, "b": torch.randn(6), "epoch": 3}
    torch.save(value, tmp_path / "theirs")
    torch.save(value, tmp_path / "old", **OLD_FORMAT)
    drive("copy", tmp_path / "theirs", tmp_path / "ours")
    misread = {name: drive("damage", tmp_path / name, tmp_path / "x").split() for name in ("theirs", "ours", "old")}
    assert misread["theirs"] == misread["ours"] == ["0", "0"]
    flips, cuts = map(int, misread["old"])
    assert flips >= 12 * 32 and cuts == 0  # it has no checksum


def archive_of(path, pickled):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("top/data.pkl", pickled)
        archive.writestr("top/data/0", bytes(16))
    return path


def view_of_four_floats(offset, shape, strides):
    def text(value):
        return b"X" + struct.pack("<I", len(value)) + value

    def numbers(*values):
        return b"".join(b"\x8a\x08" + struct.pack("<q", value) for value in values)

    storage = b"(" + text(b"storage") + b"ctorch\nFloatStorage\n" + text(b"0") + text(b"cpu") + numbers(4) + b"tQ"
    arguments = storage + numbers(offset) + b"(" + numbers(*shape) + b"t(" + numbers(*strides) + b"t\x89}"
    return b"\x80\x02ctorch._utils\n_rebuild_tensor_v2\n(" + arguments + b"tR."


def doubled(times):
    value = ["x" * 1_000_000]
    for _ in range(times):
        value = [value, value]
    return value


def looped():
    value = []
    value.append(value)
    return value


BAD_PICKLES = {
    "a function": (b"\x80\x02cbuiltins\nprint\n)R.", "names builtins.print"),
    "a function that is never called": (b"\x80\x02ctorch\nload\n.", "names torch.load"),
    "a class": (pickle.dumps(collections.deque(), 2), "names collections.deque"),
    "a module": (pickle.dumps(torch.nn.ReLU(), 2), "save model.state_dict()"),
    "an instance by the old opcode": (b"(ibuiltins\nobject\n.", "opcode 105"),
    "a newer protocol": (pickle.dumps({}, 4), "pickle_protocol"),
    "a large integer": (pickle.dumps(2**64, 2), "more than 64 bits"),
    "a loop": (pickle.dumps(looped(), 2), "nested more than 64 deep"),
    "deep nesting": (b"\x80\x02N" + b"\x85" * 500_000 + b".", "nested more than 64 deep"),
    "no end": (b"\x80\x02" + b"(" * 4_000_001, "longer than the limit"),
    "sharing that multiplies": (pickle.dumps(doubled(40), 2), "far more than its own size"),
    "a view that multiplies": (view_of_four_floats(0, [2**40], [0]), "far more than its own size"),
    "a view past the end": (view_of_four_floats(1, [2, 2], [2, 1]), "outside its storage"),
    "a view before the start": (view_of_four_floats(0, [2], [-1]), "outside its storage"),
    "a stride that overflows": (view_of_four_floats(0, [5], [2**62]), "outside its storage"),
    "a negative length": (view_of_four_floats(0, [-1, -1], [1, 1]), "impossible"),
    "an empty stack": (b"\x80\x02N(a.", "malformed"),
    "an empty slot": (b"\x80\x02h\x05.", "malformed"),
}


@pytest.mark.parametrize("case", BAD_PICKLES)
def test_a_pickle_of_anything_but_tensors_and_plain_values_is_refused(tmp_path, case):
    pickled, words = BAD_PICKLES[case]
    message = drive("copy", archive_of(tmp_path / "bad.pth", pickled), tmp_path / "out", code=REFUSED)
    assert words in message and "bad.pth" in message


def floats_of(path, tmp_path):
    drive("floats", path, tmp_path / "floats")
    return plain(torch.load(tmp_path / "floats", weights_only=True))


def as_floats(tensors):
    return plain({name: tensor.float() for name, tensor in sorted(tensors.items())})


@pytest.mark.parametrize("key", [None, "state_dict", "model"])
def test_a_state_dict_is_found_and_widened(tmp_path, key):
    values = torch.tensor([0.1, -3, 1e-7, 65504, float("inf")], dtype=torch.float64)
    tensors = {name: values.to(getattr(torch, name)) for name in ("float64", "float32", "float16", "bfloat16")}
    torch.save({key: tensors, "loss": torch.tensor(1.0)} if key else tensors, tmp_path / "file")
    assert floats_of(tmp_path / "file", tmp_path) == as_floats(tensors)


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
def test_a_hugging_face_folder_is_read_whole_or_in_shards(tmp_path, name, sharded):
    from safetensors.torch import save_file

    save = torch.save if name.endswith(".bin") else save_file
    tensors = torch.nn.Linear(3, 2).state_dict()
    if sharded:
        for key, tensor in tensors.items():
            save({key: tensor}, tmp_path / f"{key}-{name}")
        (tmp_path / f"{name}.index.json").write_text(json.dumps({"weight_map": {k: f"{k}-{name}" for k in tensors}}))
    else:
        save(tensors, tmp_path / name)
    assert floats_of(tmp_path, tmp_path) == as_floats(tensors)


def test_a_missing_file_is_told_apart_from_one_without_weights(tmp_path):
    def refusal(path, code):
        return drive("floats", path, tmp_path / "out", code=code)

    assert "absent.pth" in refusal(tmp_path / "absent.pth", CANNOT_OPEN)
    assert "model.safetensors or pytorch_model.bin" in refusal(tmp_path, CANNOT_OPEN)
    torch.save([torch.ones(1)], tmp_path / "list")
    assert "holds no state_dict" in refusal(tmp_path / "list", REFUSED)
    torch.save({"w": torch.ones(1, dtype=torch.int8)}, tmp_path / "quantized")
    assert "of type I8" in refusal(tmp_path / "quantized", REFUSED)
    (tmp_path / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refusal(tmp_path / "pointer", REFUSED)
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"w": "../list"}}')
    assert "beside it" in refusal(tmp_path, REFUSED)


def test_tensorboard_reads_the_curves_and_drops_what_a_restart_repeats(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    drive("curves", tmp_path / "new/folder", 126, 4, 3, 2, 1)
    drive("curves", tmp_path / "new/folder", 128, 0.5)
    events = EventAccumulator(str(tmp_path / "new/folder")).Reload()
    assert [(point.step, point.value) for point in events.Scalars("train/loss")] == [(126, 4), (127, 3), (128, 0.5)]
    assert len(events.Scalars("x" * 200)) == 3

    (tmp_path / "file").touch()
    assert "cannot write" in drive("curves", tmp_path / "file/folder", 0, code=CANNOT_OPEN)
