"""Runs a convolution with each tile of the Vulkan driver. Usage: vulkan_tiles.py FLOAT16"""

import itertools
import os
import sys

import numpy as np
from ohnn import Error
from onnx_text import parse
from vulkan_cases import compare

# The driver must see the variable change.
os.environ["NNRT_DRIVER_IN_PROCESS"] = "1"
MODEL = """(float[1, 12, 12, 72] x, float[132, 3, 3, 72] w) => (float[] y) {
    i = Transpose<perm=[0, 3, 1, 2]>(x) f = Transpose<perm=[0, 3, 1, 2]>(w)
    y = Conv<pads=[1, 1, 1, 1]>(i, f)
}"""
rng = np.random.default_rng(0)
feeds = {"x": rng.standard_normal((1, 12, 12, 72)), "w": rng.standard_normal((132, 3, 3, 72))}
feeds = {name: np.float32(value) for name, value in feeds.items()}
for tile in itertools.count():
    os.environ["NNRT_VULKAN_TILE"] = str(tile)
    try:
        compare(parse(MODEL).SerializeToString(), feeds, sys.argv[1] == "1")
    except Error as error:
        assert tile > 1 and f"must be from 0 to {tile - 1}" in str(error), error
        break
