"""Converts the TFLite and ONNX files of a folder to .ms files beside them.

Usage, in Python 3.7 with mindspore-lite 2.0.0: python bench/mindspore_models.py FOLDER
"""

import multiprocessing
import sys
from pathlib import Path

import mindspore_lite as lite

MOST_SECONDS = 60


def convert(source: Path) -> None:
    converter = lite.Converter()
    converter.save_type = lite.ModelType.MINDIR_LITE
    kind = lite.FmkType.ONNX if source.suffix == ".onnx" else lite.FmkType.TFLITE
    converter.convert(kind, str(source), str(source.with_suffix("")))


def main() -> None:
    for path in sorted(Path(sys.argv[1]).iterdir()):
        if path.suffix in (".tflite", ".onnx") and not path.with_suffix(".ms").exists():
            # The converter crashes or hangs on some.
            child = multiprocessing.Process(target=convert, args=[path])
            child.start()
            child.join(MOST_SECONDS)
            child.kill()


if __name__ == "__main__":
    main()
