"""Converts each NAME.tflite or NAME.onnx of a folder with MindSpore Lite, and runs the result on
NAME.npz. Needs Python 3.7 with mindspore-lite 2.0.0. See ../README.md.
"""

import os
import signal
import sys
from pathlib import Path

import mindspore_lite as lite
import numpy as np


def convert(source):
    converter = lite.Converter()
    converter.save_type = lite.ModelType.MINDIR_LITE
    kind = lite.FmkType.ONNX if source.suffix == ".onnx" else lite.FmkType.TFLITE
    converter.convert(kind, str(source), str(source.with_suffix("")))
    model, context = lite.Model(), lite.Context()
    context.target = ["cpu"]
    model.build_from_file(str(source.with_suffix(".ms")), lite.ModelType.MINDIR_LITE, context)
    inputs, arrays = model.get_inputs(), np.load(source.with_suffix(".npz"))
    for index, tensor in enumerate(inputs):
        tensor.set_data_from_numpy(arrays[f"in{index}"].reshape(tensor.shape))
    outputs = [tensor.get_data_to_numpy() for tensor in model.predict(inputs)]
    np.savez(source.with_suffix(".lite"), *outputs)


for path in sorted(Path(sys.argv[1]).iterdir()):
    # Lite may crash or hang.
    if path.suffix in (".tflite", ".onnx") and not path.with_suffix(".ms").exists():
        if os.fork() == 0:
            try:
                signal.alarm(300)
                convert(path)
            finally:
                os._exit(0)
        os.wait()
