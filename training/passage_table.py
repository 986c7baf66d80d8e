"""Write the table by which `token_merging` reads the default model's weights.

    python training/passage_table.py      (needs the onnx package)

It says where each tensor lies in the published file, which is pinned by its digest, and lists
the function words and punctuation among the model's tokens.
"""

import json

import onnx
from onnx import numpy_helper

from conspect.language.embeddings import DEFAULT_MODEL, files_of
from conspect.language.languages import ENGLISH
from conspect.language.token_merging import LAYERS, TABLE

DENSE = ["self.query", "self.key", "self.value", "output.dense"]
DENSE = [*(f"attention.{name}" for name in DENSE), "intermediate.dense", "output.dense"]


def write_table():
    vocabulary, path = files_of(DEFAULT_MODEL)
    data = path.read_bytes()
    weights = {
        t.name: numpy_helper.to_array(t) for t in onnx.load_from_string(data).graph.initializer
    }
    matrices = [name.removesuffix("_quantized") for name in weights if name.endswith("_quantized")]
    matrices = [name for name in matrices if name.startswith("onnx::MatMul")]
    names = (f"encoder.layer.{number}.{part}" for number in range(LAYERS) for part in DENSE)
    for name, matrix in zip(names, matrices, strict=True):
        assert not weights[f"{matrix}_zero_point"].any()
        weights[f"{name}.weight"] = weights[f"{matrix}_quantized"]
        weights[f"{name}.scale"] = weights[f"{matrix}_scale"]
    places = {
        name: [array.dtype.str, array.shape, data.index(array.tobytes())]
        for name, array in weights.items()
        if name.startswith(("embeddings.", "encoder.")) and not name.endswith("position_ids")
    }
    tokens = json.loads(vocabulary.read_text("utf-8"))["model"]["vocab"]
    minor = [
        number
        for token, number in tokens.items()
        if token in ENGLISH.stop_words or not any(map(str.isalnum, token))
    ]
    TABLE.write_text(json.dumps({"weights": places, "minor tokens": sorted(minor)}) + "\n")


if __name__ == "__main__":
    write_table()
