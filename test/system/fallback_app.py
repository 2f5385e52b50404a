"""An app that runs a split model on feeds.npz, whose input x has a dynamic first dimension.

It is a program of its own, because a process chooses its devices once. It prints the placement,
and saves results.npz.
"""

import ctypes
import json
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint32

import numpy as np
import ohnn
import pytest


class NodePlacement(ctypes.Structure):
    _fields_ = (
        ("index", c_uint32),
        ("part", c_uint32),
        *((name, c_char_p) for name in ("name", "operation", "device", "reason")),
    )


def placement(session):
    count = c_size_t()
    ohnn.call("NNRT_GetPlacement", session.compilation, None, c_size_t(0), byref(count))
    nodes = (NodePlacement * count.value)()
    ohnn.call("NNRT_GetPlacement", session.compilation, nodes, c_size_t(1), byref(count))
    assert nodes[1].device is None
    ohnn.call("NNRT_GetPlacement", session.compilation, nodes, count, byref(count))
    return [
        [
            node.index,
            node.part,
            *(text.decode() for text in (node.operation, node.device, node.reason)),
        ]
        for node in nodes
    ]


def exported_cache(session):
    room, size = ctypes.create_string_buffer(1 << 20), c_size_t()
    arguments = room, c_size_t(len(room)), byref(size)
    ohnn.call("OH_NNCompilation_ExportCacheToBuffer", session.compilation, *arguments)
    return room.raw[: size.value]


def main():
    path = sys.argv[1]
    for config, code in (("none", "FAILED"), ("gpu", "INVALID_PARAMETER")):
        with pytest.raises(ohnn.Error, match="fallback") as failure:
            ohnn.Session(path, fallback=config)
        assert failure.value.code == ohnn.ENUMS[code]

    feeds = np.load("feeds.npz")
    session = ohnn.Session(path, fallback="cpu")
    restored = ohnn.Session(exported_cache(session), fallback="cpu")
    assert placement(restored) == placement(session)
    # The tensors between the parts outgrow their memory, and shrink again.
    runs = [(session, rows) for rows in (1, 40, 40, 0, 3)] + [(restored, 5)]
    results = [each.run(np.resize(feeds["x"], (rows, 64)), feeds["w"])[0] for each, rows in runs]
    assert [len(y) for y in results] == [rows for _, rows in runs]
    np.savez("results.npz", *results)
    print(json.dumps(placement(session)))


if __name__ == "__main__":
    main()
