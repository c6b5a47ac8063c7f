import json
import math
from pathlib import Path

import pytest

from tinygrad_edu import MLP, Layer, Module, Neuron, Value
from tinygrad_edu.checkpoint import load, save

VERSION_1 = Path(__file__).parent / "fixtures" / "model_v1.json"
MODULE_VERSION_1 = VERSION_1.with_name("module_v1.json")
TEXT = VERSION_1.read_text()


def bits(model):
    return [p.data.hex() for p in model.parameters()]


class Gated(Module):
    def __init__(self, seed=0, width=2):
        self.gate, self.layer = Value(seed / 3), Layer(1, width, lambda z: z, seed=seed)


@pytest.mark.parametrize(
    "model", [MLP(2, [3, 1, 2], "softplus", True), Layer(2, 2, Value.tanh), Neuron(2, False)]
)
def test_a_loaded_model_gives_the_same_bits(model, tmp_path):
    model.parameters()[0].data, model.parameters()[1].data = -0.0, 5e-324
    save(model, tmp_path / "new folder" / "modèle.json")
    loaded = load(str(tmp_path / "new folder" / "modèle.json"))
    assert (type(loaded), bits(loaded)) == (type(model), bits(model))
    assert repr(loaded([1, -2])) == repr(model([1, -2]))


def test_version_1_files_open():
    model = load(VERSION_1)
    assert repr(model) == "MLP(Layer(2 -> 2, tanh), Layer(2 -> 1, linear))"
    expected = 2 * math.tanh(0.5 - 2.5 + 0.1) - 3 * math.tanh(0.25 + 1.5 - 0.2) + 0.3
    assert model([1, 2]).data == pytest.approx(expected, rel=1e-14)
    assert [p.data for p in load(MODULE_VERSION_1, Gated(width=1)).parameters()] == [0.5, -1.5, 2]


def test_version_2_files_open():
    model = load(VERSION_1.with_name("model_v2.json"))
    assert repr(model) == "Sequential(Embedding(2, 1), Dropout(0.25), Layer(2 -> 1, tanh))"
    assert model([1, 0]).data == math.tanh(2 * -1.5 + 3 * 0.5 + 0.125)
    assert model.feature_names_in_ == ("first", "second")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_again_on_windows(encoding, tmp_path):
    (tmp_path / "m.json").write_text(TEXT, encoding, newline="\r\n")
    assert bits(load(tmp_path / "m.json")) == bits(load(VERSION_1))


def test_a_module_of_ones_own_loads_into_an_instance(tmp_path):
    path = tmp_path / "m.json"
    save(Gated(1), path)
    assert bits(load(path, into=Gated(2))) == bits(Gated(1))
    for other, message in [
        (None, "into="),
        (Gated(width=3), "file has no"),
        (Gated(width=1), "which has no"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(path, other)
        assert other is None or other.gate.data == 0


def test_a_network_loads_only_into_its_own_shape():
    assert bits(load(VERSION_1, MLP(2, [2, 1], "tanh"))) == bits(load(VERSION_1))
    with pytest.raises(ValueError, match="does not match"):
        load(VERSION_1, MLP(2, [2, 1], "relu"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (TEXT[:-20].encode(), "cut short"),
        (b"\x80\x04\x95pickle", "not a saved model"),
        (b"[" * 100_000, "not a saved model"),
        (json.dumps({"weights": []}).encode(), "not a saved model"),
        *[
            (TEXT.replace(old, new, 1).encode(), message)
            for old, new, message in [
                ('"version": 1', '"version": 3', "newer"),
                ("0.5, ", "", "has 2 weight.*expected 1"),
                ("0.5", "NaN", "finite"),
                ("0.5", "1" + "0" * 400, "finite"),
                ("0.5", '"0.5"', "finite"),
                ("tanh", "os.system", "unknown activation"),
                ('"b"', '"b": 1, "b"', "twice"),
                ('"MLP"', '"Neuron"', "more than one"),
            ]
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_cause(content, message, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"m.json.*{message}"):
        load(tmp_path / "m.json")


def test_a_save_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    path.write_text(TEXT)
    broken, tied = Neuron(1), Layer(1, 2)
    broken.b.data, tied.neurons[0].b = math.nan, tied.neurons[1].b
    for model, message in [(broken, "finite"), (tied, "shares"), (Neuron(1, abs), "custom")]:
        with pytest.raises(ValueError, match=message):
            save(model, path)

    def disk_full(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match=r"m\.json: No space"):
        save(Neuron(1), path)
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == TEXT


def test_a_read_only_file_is_not_overwritten(tmp_path):
    (path := tmp_path / "m.json").write_text(TEXT)
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        save(Neuron(1), path)
    assert path.read_text() == TEXT
