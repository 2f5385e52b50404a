"""Fills a folder with TFLite files: those of MediaPipe's and basic-pitch's wheels, and networks
with random weights that TensorFlow converts. `mindspore_models.py` then adds .ms files.

Usage, with requirements-mobile.txt: python bench/mobile_models.py FOLDER
"""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers

# Later releases of MediaPipe hold no models.
WHEELS = ("mediapipe==0.10.21", "basic-pitch==0.4.0")
WORDS = 2000


def chain(shape: tuple[int, ...], *steps: Any, dtype: str = "float32") -> Any:
    y = x = keras.Input(shape, batch_size=1, dtype=dtype)
    for step in steps:
        y = step(y)
    return keras.Model(x, y)


def unet(x: Any) -> Any:
    skips = []
    for width in (16, 32, 64):
        skips.append(layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = layers.MaxPool2D()(skips[-1])
    for up in (
        layers.UpSampling2D(interpolation="bilinear"),
        layers.Conv2DTranspose(32, 3, 2, "same"),
        layers.UpSampling2D(),
    ):
        skip = skips.pop()
        x = layers.Concatenate()([up(x), skip])
        x = layers.Conv2D(skip.shape[-1], 3, padding="same", activation="relu")(x)
    return layers.Conv2D(4, 1, activation="softmax")(x)


def encoder(x: Any) -> Any:
    x = layers.Embedding(WORDS, 256)(x)
    for _ in range(3):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 64)(x, x))
        wide = layers.Dense(1024, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(256)(wide))
    return x


def spectrogram(x: Any) -> Any:
    return tf.math.log(tf.abs(tf.signal.stft(x, 400, 160)) + 0.01)


def recurrent(kind: Any) -> Any:
    both = layers.Bidirectional(kind(128, return_sequences=True))
    return chain((64,), layers.Embedding(WORDS, 64), both, kind(64), dtype="int32")


def classifier(make: Any, size: int = 224, **options: Any) -> Any:
    return make(input_shape=(size, size, 3), weights=None, classifier_activation=None, **options)


ALL = ("float", "hybrid", "int8")
NETWORKS: dict[str, tuple[Callable[[], Any], tuple[str, ...]]] = {
    "mobilenet_96": (lambda: classifier(applications.MobileNet, 96, alpha=0.25), ("int8",)),
    "mobilenet_v2": (lambda: classifier(applications.MobileNetV2), ALL),
    "mobilenet_v3": (lambda: classifier(applications.MobileNetV3Small), ("float", "int8")),
    "efficientnet": (lambda: classifier(applications.EfficientNetB0), ("float", "int8")),
    "unet": (lambda: chain((128, 128, 3), unet), ("float", "int8")),
    "encoder": (lambda: chain((64,), encoder, dtype="int32"), ALL),
    "lstm": (lambda: recurrent(layers.LSTM), ("float", "hybrid")),
    "gru": (lambda: recurrent(layers.GRU), ("float",)),
    "spectrogram": (
        lambda: chain((16000,), layers.Lambda(spectrogram), layers.Conv1D(32, 5)),
        ("float",),
    ),
}


def convert(model: Any, form: str) -> bytes:
    draw = np.random.default_rng(0)
    shape, dtype = (1, *model.input_shape[1:]), model.inputs[0].dtype
    scale = WORDS if dtype == "int32" else 1
    samples = [(draw.random(shape) * scale).astype(dtype) for _ in range(4)]
    # Without the statistics of some inputs, random layers let all values fade.
    norms = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        model(np.concatenate(samples), training=True)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "int8":
        converter.representative_dataset = lambda: ([sample] for sample in samples)
        if dtype == "float32":
            converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def unpack_wheels(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as wheels:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", wheels]
        subprocess.run([*download, *WHEELS], check=True)
        for wheel in Path(wheels).iterdir():
            with zipfile.ZipFile(wheel) as archive:
                for name in archive.namelist():
                    if name.endswith(".tflite"):
                        (folder / Path(name).name).write_bytes(archive.read(name))


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    unpack_wheels(folder)
    for name, (make, forms) in NETWORKS.items():
        for form in forms:
            if not (path := folder / f"{name}_{form}.tflite").exists():
                keras.utils.set_random_seed(0)
                path.write_bytes(convert(make(), form))


if __name__ == "__main__":
    main()
