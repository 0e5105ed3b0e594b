"""Data for sequential models and graphs, and how splits are found."""

import gzip
import struct

import numpy as np
import pytest
from oracle.data_driver import EVALUATED, joined, load, refusal, write

MLP = {"type": "mlp", "layers": [2, 3]}
CLEAN = "a,b,label\n1.5,-2,0\n0.25,1000,2\n"


def csv(folder, files, **keys):
    return {"type": "csv", "path": write(folder, files)} | keys


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        "\ufeffA , B,Label\r\n1.5, -2 ,0\r\n\r\n,,\r\n.25,1e3,2.0",
        "sep=;\na;b;label;\r1,5;-2;0;\r0,25;+1000;2,0;\r",
        '\nlabel\t"a, in\nm"\tb\n"0"\t1.5\t-2\n2\t"0.25"\t1000\n',
        ",a,b,label\n0,1.5,-2,0\n,a,b,label\n1,0.25,1000,2\n",
    ],
    ids=["clean", "gzipped", "windows", "german", "tabs", "pandas"],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, content, streaming):
    training = load(MLP, csv(tmp_path, {"data.csv": content}, streaming=streaming))["training"]
    assert (joined(training, "features"), joined(training, "labels")) == ([1.5, -2, 0.25, 1000], [0, 2])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b,label\n", "holds no samples"),
        ("1,2,0\n", 'line 1, has no column "label" (it has 1, 2, 0)'),
        ("a,label,label\n", "two columns named"),
        ("id,a,b,label\n", "model.layers: starts with 2 but the rows of"),
        (CLEAN + "1,5,2,0\n", "line 4, has 4 fields but the header names 3"),
        (CLEAN + "1,,0\n", 'line 4, has "" in the column "b"'),
        (CLEAN + "nan,1,0\n", "not a finite number"),
        (CLEAN + '"1,234",1,0\n', "not a finite number"),
        (CLEAN + '"1,1,0\n2,2,0\n', "line 4, has a quote that is never closed"),
        ("a;b;label\n1,5;1.234;0\n", "both decimal points and commas"),
        (CLEAN + "1,1,3\n", "line 4, has the label 3; end it with 4"),
        (CLEAN + "1,1,-1\n", "has the label -1; number the classes"),
        (CLEAN + "1,1,0.5\n", "number the classes"),
        (CLEAN + "1,1,\n", "line 4, has no label"),
        (CLEAN + "1,1,cat\n", "words serve only if all labels are words"),
        ("a,b,label\n1,1,cat\n1,1,0\n", "use only words or only numbers"),
        ("a,b,label\n" + "".join(f"1,1,{word}\n" for word in "wxyz"), "has 4 labels (w, x, y, z); end it with 4"),
        (CLEAN.encode("utf-16"), "is UTF-16"),
        (CLEAN.encode("utf-16-be"), "zero byte"),
        ("a,b,label\n1,1,thé\n".encode("latin-1"), "line 2, is not UTF-8"),
        (b"PK\3\4", "is a ZIP archive"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, content, cause):
    error = refusal(MLP, csv(tmp_path, {"data.csv": content}))
    assert cause in error
    assert "data.csv" in error


def test_other_splits_take_their_words_and_column_order_from_training(tmp_path):
    files = {"train.csv": "a,b,label\n1,2,dog\n3,4,cat\n", "test.csv": "b,label,a\n6,dog,5\n"}
    for purpose in ["train", "evaluate"]:
        data = load(MLP, csv(tmp_path, files), top=EVALUATED, purpose=purpose)
        assert data["label_names"] == ["cat", "dog", "LABEL_2"]
        assert (joined(data["evaluation"], "features"), joined(data["evaluation"], "labels")) == ([5, 6], [1])
    assert "not among cat, dog" in refusal(MLP, csv(tmp_path, {"test.csv": "a,b,label\n1,1,ox"}), top=EVALUATED)
    assert 'no column "b"' in refusal(MLP, csv(tmp_path, {"test.csv": "a,c,label\n1,1,dog"}), top=EVALUATED)
    (tmp_path / "train.csv").unlink()
    assert "numbers are not known" in refusal(MLP, csv(tmp_path, {}), top=EVALUATED, purpose="evaluate")


@pytest.mark.parametrize(
    ("names", "keys", "expected"),
    [
        ("train.csv dev.tsv test.csv", {}, [[0], [1], [2]]),
        ("values.csv Iris_Testing.csv README.csv", {}, [[0], [1], None]),
        ("train-1.csv train-2.csv valid/a.csv valid/b.csv train-1.csv.gz", {}, [[0, 1], [2, 3], None]),
        ("a1.dat a2.dat train.csv test.csv", {"train_file": "a*", "validation_file": "train.csv"}, [[0, 1], [2], [3]]),
        ("train.csv train_old.csv", {}, "several data sets (train.csv, train_old.csv)"),
        ("a.csv b.csv", {}, "set dataset.train_file"),
        ("test.csv", {}, "has no file named like train.csv"),
        ("train.csv", {}, "remove `evaluation`"),
        ("train.csv", {"test_file": "tset.csv"}, "dataset.test_file: finds no data"),
    ],
)
def test_splits_are_found_by_name_or_by_key(tmp_path, names, keys, expected):
    dataset = csv(tmp_path, {name: f"a,b,label\n{i},0,0" for i, name in enumerate(names.split())}, **keys)
    if isinstance(expected, str):
        assert expected in refusal(MLP, dataset, top=EVALUATED)
    else:
        data = load(MLP, dataset, top=EVALUATED)
        splits = [data.get(name) for name in ["training", "evaluation", "test"]]
        assert [split and joined(split, "features")[::2] for split in splits] == expected


def test_idx_files_are_paired_by_their_names(tmp_path):
    def idx(shape, values):
        return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + bytes(values)

    dataset = {"type": "idx", "path": tmp_path}
    write(tmp_path, {"emnist-train-images.idx3-ubyte": idx([2, 1, 2], [9, 8, 7, 6])})
    assert "has no file of labels" in refusal(MLP, dataset)
    write(tmp_path, {"emnist-train-labels-idx1-ubyte.gz": gzip.compress(idx([2], [1, 2]))})
    training = load(MLP, dataset)["training"]
    assert (joined(training, "pixels"), joined(training, "labels")) == ([9, 8, 7, 6], [1, 2])
    assert "no file named like t10k-images-idx3-ubyte" in refusal(MLP, dataset, top=EVALUATED)
    write(tmp_path, {"emnist-train-labels-idx1-ubyte": idx([3], [0, 1, 2])})
    assert "has 3 labels; expected one for each of the 2 images" in refusal(MLP, dataset)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"])
def test_arrays_of_any_common_type_give_numpys_values(tmp_path, dtype, order):
    features = np.array([[1, -2], [3, 0], [-5, 6]]).astype(dtype, order=order)
    labels = np.array([[1], [0], [1]], dtype)
    np.save(tmp_path / "X_train.npy", features)
    np.save(tmp_path / "y_train.npy", labels)
    training = load(MLP, {"type": "npy", "path": tmp_path})["training"]
    assert joined(training, "pixels" if dtype == "u1" else "features") == features.astype("f4").ravel().tolist()
    assert joined(training, "labels") == [1, 0, 1]


@pytest.mark.parametrize(
    ("features", "labels", "cause"),
    [
        (np.ones((2, 2), ">f4"), [0, 1], 'has the dtype ">f4"'),
        (np.ones((2, 2)), ["a", "b"], 'has the dtype "<U1"'),
        (np.ones((2, 2)), np.eye(2), "has 4 labels"),
        (np.ones((2, 3)), [0, 1], "model.layers: starts with 2"),
        (np.ones((2, 2)), [3, 7], "has the label 7; end it with 8"),
        (np.ones((2, 2)), [0, np.nan], "number the classes"),
        ([[1, 2], [3, np.inf]], [0, 1], "not finite at index 1"),
        (np.ones((2, 1, 1, 2)), [0, 1], "has its channels last"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, features, labels, cause):
    np.save(tmp_path / "features.npy", features)
    np.save(tmp_path / "labels.npy", labels)
    assert cause in refusal(MLP, {"type": "npy", "path": tmp_path})


GCN = {"type": "gcn", "layers": [3, 4, 2]}
EDGES = "source,target\nb,a\na,b\n70.0,a\nd,d\n"
LISTS = "node\tlabel\tsplit\twords\nb\t1\ttrain\t0 2\na\t\ttrain\t\n70\t0\tval\t1\nd\t1\tnone\t2\n"
DENSE = "x,y,z,ID,split,label\n1,0,1,b,Train,yes\n0,0,0,a,train,-1\n0,3,0,70,valid,no\n0,0,1,d,,yes\n"


@pytest.mark.parametrize("nodes", [LISTS, DENSE], ids=["lists", "dense"])
def test_a_graph_is_normalized_as_kipf_and_welling_have_it(tmp_path, nodes):
    write(tmp_path, {"nodes.csv": nodes, "edges.csv": EDGES})
    data = load(GCN, {"type": "graph", "path": tmp_path}, top=EVALUATED)
    graph, matrix = data["graph"], np.zeros((4, 4))
    matrix[np.repeat(range(4), np.diff(graph["row_starts"])), graph["columns"]] = graph["values"]
    linked = np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
    np.testing.assert_allclose(matrix, linked / np.sqrt(np.outer(linked.sum(0), linked.sum(0))), rtol=1e-6)
    assert graph["features"] == [0.5, 0, 0.5, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    assert [joined(data[split], name) for split in ["training", "evaluation"] for name in ["picked", "labels"]] == [
        [0],
        [1],
        [2],
        [0],
    ]


@pytest.mark.parametrize(
    ("nodes", "edges", "cause"),
    [
        (LISTS, EDGES + "a,z\n", 'edges.csv, line 6, has the node "z"'),
        (LISTS, "a,b\nb,d\n", "line 1, is an edge"),
        (LISTS, "u,v,weight\n", "has the columns u, v, weight"),
        (LISTS + "a\t0\ttest\t1\n", EDGES, 'line 6, has the node "a" again'),
        (LISTS + "\t0\ttest\t1\n", EDGES, "line 6, has no node"),
        (LISTS + "e\t0\ttrian\t1\n", EDGES, 'has the split "trian"'),
        (LISTS + "e\t0\ttest\t3\n", EDGES, "model.layers: starts with 3 but"),
        (LISTS + "e\t0\ttest\t0.0 1.0\n", EDGES, "list the indices"),
        (LISTS.replace("train", "none"), EDGES, "no labelled node whose split is train"),
    ],
)
def test_a_bad_graph_is_refused(tmp_path, nodes, edges, cause):
    assert cause in refusal(GCN, {"type": "graph", "path": write(tmp_path, {"nodes.csv": nodes, "edges.csv": edges})})
