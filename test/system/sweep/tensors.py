"""Recipes for the operators that make, move and pick elements."""

import numpy as np
from onnx import helper, numpy_helper
from oracle import ALL_TYPES

from sweep.draw import NUMBERS, recipe

LEAST, MOST = -(2**63), 2**63 - 1


@recipe("Constant")
def constant(d):
    forms = {"value": numpy_helper.from_array(d.tensor(d.shape(), d.pick(*ALL_TYPES)))}
    if d.opset >= 12:
        forms |= {
            "value_int": -3,
            "value_ints": [1, MOST],
            "value_float": 0.1,
            "value_floats": [2.5],
        }
    d.set(**dict([d.pick(*forms.items())]))
    return []


@recipe("ConstantOfShape")
def fill(d):
    d.offer(value=numpy_helper.from_array(d.tensor([1], d.pick(*ALL_TYPES))))
    return [np.int64(d.shape())]


@recipe("EyeLike")
def eye(d):
    d.offer(k=d.int(-5, 5), dtype=helper.np_dtype_to_tensor_dtype(np.dtype(d.pick(*ALL_TYPES))))
    return [d.tensor(d.shape(2, 2))]


@recipe("Range")
def progression(d):
    step = d.pick(1, 2, -3, *[0.25, -0.5] * (d.type.kind == "f"))
    return [d.plain([], -9, 9), d.plain([], -9, 9), np.asarray(step, d.type)]


@recipe("Shape Size NonZero")
def whole(d):
    d.offer(start=d.int(-5, 5), end=d.int(-5, 5))
    return [d.tensor(d.shape(d.op == "NonZero"))]


@recipe("Reshape")
def reshape(d):
    shape = d.shape()
    target = [int(extent) for extent in d.rng.permutation(shape + [1] * d.int(0, 2))]
    d.flags("allowzero")
    if target and d.chance() and not d.attributes.get("allowzero"):
        target[d.int(0, len(target) - 1)] = -1
    if shape and target[0] == shape[0] and d.chance() and not d.attributes.get("allowzero"):
        target[0] = 0
    return [d.tensor(shape), np.int64(target)]


@recipe("Flatten")
def flatten(d):
    shape = d.shape(1)
    d.offer(axis=d.pick(d.axis(len(shape)), len(shape)))
    return [d.tensor(shape)]


@recipe("Squeeze Unsqueeze")
def squeeze(d):
    shape = d.shape(1)
    axes = d.axes(len(shape))
    if d.op == "Unsqueeze":
        return [d.tensor(np.delete(shape, axes)), d.listed("axes", axes)]
    for axis in axes:
        shape[axis] = 1
    return [d.tensor(shape), d.listed("axes", d.maybe(axes))]


@recipe("Transpose")
def transpose(d):
    shape = d.shape(1, 6)
    d.offer(perm=d.rng.permutation(len(shape)).tolist())
    return [d.tensor(shape)]


@recipe("Expand")
def expand(d):
    shape = d.shape()
    return [d.tensor(d.narrowed(shape)), np.int64(d.narrowed(shape))]


@recipe("Tile")
def tile(d):
    shape = d.shape(1)
    return [d.tensor(shape), np.int64(d.ints(d.pick(0, 1, 1), 3, len(shape)))]


def resized(shape, axis, extent):
    shape = list(shape)
    shape[axis] = extent
    return shape


@recipe("Concat")
def concat(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    d.set(axis=axis)
    return [d.tensor(resized(shape, axis, extent)) for extent in d.ints(0, 4, d.int(1, 4))]


@recipe("Split")
def split(d):
    shape, d.outputs = d.shape(1), d.int(1, 4)
    axis, sizes = d.axis(len(shape)), d.maybe(d.ints(0, 3, d.outputs))
    d.set(axis=axis, num_outputs=None if sizes else d.outputs)
    extent = sum(sizes) if sizes else 3 * d.outputs - d.int(0, 2) * (d.opset >= 18)
    return [d.tensor(resized(shape, axis, extent)), d.listed("split", sizes)]


@recipe("Slice")
def slices(d):
    shape = d.shape(1)
    axes = d.maybe(d.axes(len(shape)))
    count = len(axes or shape)
    starts, ends = ([d.pick(*d.ints(-6, 6, 4), LEAST, MOST) for _ in range(count)] for _ in "se")
    steps = d.maybe([d.pick(1, 2, -1, -3, MOST, LEAST) for _ in range(count)])
    if steps:
        ends = [
            9 if end == MOST and step < 0 else end for end, step in zip(ends, steps, strict=True)
        ]
    lists = [d.listed(*pair) for pair in (("starts", starts), ("ends", ends), ("axes", axes))]
    return [d.tensor(shape), *lists, np.int64(steps) if steps and d.opset >= 10 else None]


@recipe("Pad")
def pad(d):
    shape = d.shape(1, empty=False)
    mode = d.pick("constant", "reflect", "edge", "wrap" if d.opset >= 19 else "constant")
    axes = d.maybe(d.axes(len(shape))) if d.opset >= 18 else None
    pads = d.ints(d.pick(0, 0, -1), d.pick(1, 3), 2 * len(axes or shape))
    d.set(mode=mode)
    d.offer(value=1.5)
    value = d.maybe(d.tensor([])) if d.opset >= 11 else None
    return [d.tensor(shape), d.listed("pads", pads), value, axes and np.int64(axes)]


@recipe("CenterCropPad")
def center(d):
    shape = d.shape(1, empty=False)
    axes = d.maybe(d.axes(len(shape)))
    d.set(axes=axes)
    return [d.tensor(shape), d.plain([len(axes or shape)], 1, 7, d.type_of(1))]


@recipe("Trilu")
def triangle(d):
    d.flags("upper")
    return [d.tensor(d.shape(2)), d.maybe(np.int64(d.int(-5, 5)))]


def indices(d, shape, extent):
    return d.plain(shape, -extent * (d.opset >= 11), extent - 1, d.type_of(1))


@recipe("Gather")
def gather(d):
    shape = d.shape(1, empty=False)
    axis = d.axis(len(shape))
    d.set(axis=axis)
    return [d.tensor(shape), indices(d, d.shape(0, 2), shape[axis])]


def offer_reduction(d):
    d.offer(reduction=d.pick(*["none", "add", "mul", "max", "min"][: 5 if d.opset >= 18 else 3]))


@recipe("GatherElements Scatter ScatterElements")
def by_element(d):
    shape = d.shape(1, empty=False)
    axis = d.axis(len(shape))
    picked = resized([d.int(1, extent) for extent in shape], axis, d.int(0, 5))
    d.set(axis=axis)
    offer_reduction(d)
    updates = None if d.op == "GatherElements" else d.tensor(picked, edges=NUMBERS)
    return [d.tensor(shape, edges=NUMBERS), indices(d, picked, shape[axis]), updates]


@recipe("GatherND ScatterND")
def by_slice(d):
    shape = d.shape(1, empty=False)
    batch = d.int(0, len(shape) - 1) if d.op == "GatherND" and d.opset >= 12 else 0
    depth, listed = d.int(1, len(shape) - batch), shape[:batch] + d.shape(0, 2)
    d.set(batch_dims=batch)
    offer_reduction(d)
    at = np.stack([indices(d, listed, extent) for extent in shape[batch : batch + depth]], -1)
    updates = d.tensor(listed + shape[depth:], edges=NUMBERS) if d.op == "ScatterND" else None
    return [d.tensor(shape, edges=NUMBERS), at, updates]


@recipe("TensorScatter")
def cache_update(d):
    shape = d.shape(2, empty=False)
    axis, mode = d.int(1, len(shape) - 1), d.pick("linear", "circular")
    count = d.int(1, shape[axis])
    d.set(axis=d.signed(axis, len(shape)), mode=mode)
    at = d.plain(shape[:1], 0, shape[axis] - count if mode == "linear" else 9, np.int64)
    return [d.tensor(shape), d.tensor(resized(shape, axis, count)), d.maybe(at)]


@recipe("Compress")
def compress(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    d.set(axis=axis)
    most = int(np.prod(shape)) if axis is None else shape[axis]
    return [d.tensor(shape), d.tensor([d.int(0, most)], bool)]


@recipe("OneHot")
def one_hot(d):
    shape, depth = d.shape(1, 3), d.int(1, 5)
    d.offer(axis=d.axis(len(shape) + 1))
    kinds = [d.pick("int64", "int64", "int32", "float32") for _ in range(3)]
    at = d.plain(shape, -7 * (d.opset >= 11), 7, int).astype(kinds[0])
    return [at, np.full(d.pick([], [1]), depth, kinds[1]), d.tensor([2], kinds[2])]


@recipe("Unique")
def unique(d):
    shape, d.outputs = d.shape(1, 3, empty=False), d.int(1, 4)
    d.offer(axis=d.axis(len(shape)))
    d.flags("sorted")
    return [d.plain(shape, -1, 1, int).astype(d.type)]


@recipe("ReverseSequence")
def reverse(d):
    shape, time = d.shape(2, empty=False), d.int(0, 1)
    d.set(time_axis=time, batch_axis=1 - time)
    return [d.tensor(shape), d.plain([shape[1 - time]], 0, shape[time], np.int64)]


@recipe("DepthToSpace SpaceToDepth")
def blocks(d):
    size, (n, c, h, w) = d.int(1, 3), d.shape(4, 4)
    d.set(blocksize=size)
    d.offer(mode=d.pick("DCR", "CRD"))
    deep = d.op == "DepthToSpace"
    return [d.tensor([n, c * size * size, h, w] if deep else [n, c, h * size, w * size])]
