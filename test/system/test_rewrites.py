"""What a model declares about a tensor still holds once the compiler has rewritten its producer."""

import numpy as np
import ohnn
import pytest
from oracle import assert_close, random

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]
SHAPE = [4, 4, 4, 4]  # Any axis could hold the channels.


def instance_norm_in_nhwc(x):
    return (x - x.mean((1, 2), keepdims=True)) / x.std((1, 2), keepdims=True)


def lrn_in_nchw(x):
    return x / (1 + np.sum(x * x, 1, keepdims=True))


# The operator, the format that it is given, its oracle, its weights and its parameters.
READERS_OF_FORMATS = [
    ("INSTANCE_NORM", "NHWC", instance_norm_in_nhwc, [[1] * 4, [0] * 4], {}),
    ("LRN", "NCHW", lrn_in_nchw, [], {"depth_radius": 3, "bias": 1.0, "alpha": 1.0, "beta": 1.0}),
]


@pytest.mark.parametrize("negates", [False, True])
@pytest.mark.parametrize("reader", READERS_OF_FORMATS, ids=lambda reader: reader[0])
def test_a_format_survives_transposes_that_cancel(device, rng, reader, negates):
    op, layout, oracle, weights, parameters = reader
    model = ohnn.Model()

    def apply(op, inputs, layout="NONE", **parameters):
        output = model.tensor(np.float32, SHAPE, layout=layout)
        model.add(op, inputs, [output], **parameters)
        return output

    x = model.tensor(np.float32, SHAPE)
    moved = apply("TRANSPOSE", [x, model.constant(TO_NCHW)])
    if negates:
        moved = apply("NEG", [moved])
    back = apply("TRANSPOSE", [moved, model.constant(TO_NHWC)], layout=layout)
    constants = [model.constant(np.float32(weight)) for weight in weights]
    y = apply(op, [back, *constants], **parameters)

    value = random(rng, "float32", *SHAPE)
    (result,) = ohnn.Session(model.finish([x], [y]), device).run(value)
    assert_close(result, oracle(-value if negates else value))


def test_prelu_keeps_the_rank_of_x_beside_a_transposed_weight(device):
    model = ohnn.Model()
    x, y = (model.tensor(np.float32, [1]) for _ in range(2))
    weight, moved = (model.tensor(np.float32, [1, 1, 1, 1]) for _ in range(2))
    model.add("TRANSPOSE", [weight, model.constant(TO_NCHW)], [moved])
    model.add("PRELU", [x, moved], [y])
    session = ohnn.Session(model.finish([x, weight], [y]), device)
    (result,) = session.run(np.float32([-2]), np.float32([[[[3]]]]))
    assert_close(result, np.float32([-6]))
