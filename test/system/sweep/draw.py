"""What a recipe draws from, and how its node becomes a model."""

import functools

import numpy as np
from onnx import defs, helper, numpy_helper
from oracle import ALL_TYPES

RECIPES = {}
# ONNX Runtime reads no older ones.
OPSETS = range(7, 28)
FLOAT_EDGES = [
    np.nan,
    np.inf,
    -np.inf,
    0,
    -0.0,
    1,
    -1,
    0.5,
    -0.5,
    1.5,
    2.5,
    1e-3,
    20,
    -20,
    100,
    -95,
]
NUMBERS = [value for value in FLOAT_EDGES if not np.isnan(value)]
FINITE = [value for value in FLOAT_EDGES if np.isfinite(value)]
_TYPE_NAMES = {"float32": "float", "float64": "double"}


def recipe(names):
    """The function takes a Draw and gives the node's operands. None leaves one out."""

    def register(function):
        RECIPES.update(dict.fromkeys(names.split(), function))
        return function

    return register


@functools.cache
def _schemas(op):
    """The operator's versions, each with an opset that has it."""
    found = [s for s in defs.get_all_schemas_with_history() if s.name == op and not s.domain]
    opsets = {max(s.since_version, OPSETS[0]) for s in found} & set(OPSETS)
    return [(opset, defs.get_schema(op, opset)) for opset in sorted(opsets)]


class Draw:
    def __init__(self, op, seed):
        self.op, self.rng = op, np.random.default_rng([seed, *op.encode()])
        self.attributes, self.outputs = {}, 1
        # How far a quantised result may be off.
        self.steps = 0
        self.opset, self.schema = self.pick(*_schemas(op)) if _schemas(op) else (21, None)
        self.type = self.type_of(0) if self.schema and self.schema.inputs else np.dtype("float32")
        self.has_edges = self.chance(0.4)

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, operand):
        return self.pick(operand, None)

    def int(self, low, high):
        """Both ends count."""
        return int(self.rng.integers(low, high + 1))

    def ints(self, low, high, count):
        return [self.int(low, high) for _ in range(count)]

    def real(self, low, high):
        return float(np.float32(self.rng.uniform(low, high)))

    def type_of(self, index):
        allowed = self.schema.inputs[index].types
        names = [name for name in ALL_TYPES if f"tensor({_TYPE_NAMES.get(name, name)})" in allowed]
        return np.dtype("float32" if "float32" in names and self.chance() else self.pick(*names))

    def prefer_floats(self):
        if self.type.kind != "f":
            self.type = np.dtype("float32")

    def set(self, **attributes):
        """Those that this version lacks are left out."""
        for name, value in attributes.items():
            if value is not None and (self.schema is None or name in self.schema.attributes):
                self.attributes[name] = value

    def offer(self, **attributes):
        """Each may also keep its default."""
        self.set(**{name: self.pick(value, value, None) for name, value in attributes.items()})

    def flags(self, names):
        self.offer(**{name: self.int(0, 1) for name in names.split()})

    def listed(self, name, values):
        """An operand, in the versions where it is no attribute."""
        self.set(**{name: values})
        return None if values is None or name in self.schema.attributes else np.int64(values)

    def shape(self, least=0, most=4, empty=True):
        """Now and then with an extent that fills vector registers, or with one of 0."""
        shape = self.ints(1, 4, self.int(least, most))
        if shape and self.chance(0.3):
            shape[self.int(0, len(shape) - 1)] = self.pick(17, 33, 8, 0 if empty else 9)
        return shape

    def narrowed(self, shape):
        """A shape that broadcasts to this one."""
        return [self.pick(extent, extent, 1) for extent in shape[self.int(0, len(shape)) :]]

    def factor_shapes(self, empty=True):
        batch, (m, k, n) = self.shape(0, 2), self.shape(3, 3, empty)
        left = self.pick([k], [*self.narrowed(batch), m, k], [*batch, m, k])
        return left, self.pick([k], [k, n], [*self.narrowed(batch), k, n])

    def signed(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance() else axis

    def axis(self, rank):
        return self.signed(self.int(0, rank - 1), rank)

    def axes(self, rank, least=1):
        chosen = self.rng.permutation(rank)[: self.int(least, rank)]
        return [self.signed(int(axis), rank) for axis in chosen]

    def plain(self, shape, low=-2, high=2, dtype=None):
        """Ordinary values."""
        dtype = np.dtype(dtype or self.type)
        if dtype.kind == "f":
            return np.asarray(self.rng.uniform(low, high, shape), dtype)
        low, high = (
            (0, 1) if dtype.kind == "b" else (max(low, 0) if dtype.kind == "u" else low, high)
        )
        return np.asarray(self.rng.integers(np.ceil(low), high, shape, endpoint=True), dtype)

    def tensor(self, shape, dtype=None, edges=FLOAT_EDGES):
        """Values with ties, and in some draws with those at the edges of their type."""
        x = self.plain(shape, -4, 4, dtype)
        if x.dtype.kind == "f" and self.chance(0.3):
            x = np.asarray(np.rint(2 * x) / 2, x.dtype)
        if not self.has_edges or x.dtype.kind == "b":
            return x
        if x.dtype.kind != "f":
            limits = np.iinfo(x.dtype)
            edges = [limits.min, limits.max, limits.max - 1, 0]
        drawn = self.rng.choice(np.array(edges, x.dtype), shape)
        return np.where(self.rng.random(shape) < 0.25, drawn, x)

    def models(self, operands):
        """Gives a model that is fed all operands, one with some as constants and with fewer
        extents or ranks declared, and the feeds of each."""
        values = {f"x{i}": np.asarray(x) for i, x in enumerate(operands) if x is not None}
        names = [f"x{i}" * (x is not None) for i, x in enumerate(operands)]
        while names and not names[-1]:
            names.pop()
        results = [f"y{i}" for i in range(self.outputs)]
        domain = "" if self.schema else "com.microsoft"
        node = helper.make_node(self.op, names, results, domain=domain)
        for name, value in self.attributes.items():
            kind = self.schema.attributes[name].type if self.schema else None
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))

        def build(fed, declare):
            # The C API needs an input.
            feeds = {name: values[name] for name in fed} or {"unused": np.zeros(1, np.float32)}
            graph = helper.make_graph(
                [node],
                "sweep",
                [
                    helper.make_tensor_value_info(
                        name, helper.np_dtype_to_tensor_dtype(x.dtype), declare(x.shape)
                    )
                    for name, x in feeds.items()
                ],
                [helper.make_empty_tensor_value_info(name) for name in results],
                [numpy_helper.from_array(x, name) for name, x in values.items() if name not in fed],
            )
            opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
            model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
            return model.SerializeToString(), feeds

        def vaguely(shape):
            """Lists keep their lengths, which often decide a rank."""
            if len(shape) < 2:
                return shape
            return self.pick(shape, shape, [None] * len(shape), [None, *shape[1:]], None)

        fed = [name for name in values if self.chance(0.9 if name == "x0" else 0.4)]
        return build(list(values), tuple), build(fed, vaguely)
