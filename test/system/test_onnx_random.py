"""The random operators: their distributions, and what fixes their numbers."""

import math

import numpy as np
import pytest
from ohnn import Error
from onnx_text import load

COUNT = 40000
# A sound sample is further from its distribution once in a million times (Kolmogorov).
DISTANCE = math.sqrt(math.log(2e6) / 2 / COUNT)
TWO = """(float[N] x) => (float[N] a, float[N] b) {
    a = RandomNormalLike(x) b = RandomNormalLike(x)
}"""
X = np.zeros(COUNT, np.float32)


def normal_cdf(x):
    return (1 + np.vectorize(math.erf)((x - 3) / 2 / 2**0.5)) / 2


def runs(text, device, count=1, **configs):
    with load(text, device, opset=22, **configs) as session:
        return np.array([session.run(X) for _ in range(count)])


@pytest.mark.parametrize(("name", "code"), [("float", 1), ("double", 11), ("float16", 10)])
@pytest.mark.parametrize(
    ("node", "cdf"),
    [
        ("RandomNormal<mean=3.0, scale=2.0, dtype={}, shape=[200, 200]>()", normal_cdf),
        ("RandomNormalLike<mean=3.0, scale=2.0, dtype={}>(x)", normal_cdf),
        ("RandomUniform<low=-1.0, high=4.0, dtype={}, shape=[40000]>()", lambda y: (y + 1) / 5),
        ("RandomUniformLike<dtype={}>(x)", lambda y: y),
    ],
)
def test_distributions(device, name, code, node, cdf):
    y = runs(f"(float[N] x) => ({name}[] y) {{ y = {node.format(code)} }}", device, seed=1).ravel()
    assert abs(cdf(np.sort(np.float64(y))) - np.arange(COUNT) / COUNT).max() < DISTANCE
    assert abs(np.corrcoef(y[1:], y[:-1])[0, 1]) < 5 / COUNT**0.5


def test_bernoulli_multinomial_and_dropout(device):
    text = f"""(float[N] x) => (float[N] coins, float[] classes, float[N] dropped)
        <float chance = {{0.3}}, float[1, 4] odds = {{1, 0, 2, 7}}, bool on = {{1}}> {{
        p = Add(x, chance) coins = Bernoulli(p)
        logits = Log(odds) drawn = Multinomial<sample_size={COUNT}>(logits)
        row = Squeeze(drawn) classes = Cast<to=1>(row)
        dropped = Dropout(p, chance, on)
    }}"""
    coins, classes, dropped = runs(text, device, seed=1)[0]
    assert set(coins) == {0, 1} and abs(coins.mean() - 0.3) < DISTANCE
    shares = np.bincount(np.int64(classes)) / COUNT
    assert shares[1] == 0 and abs(shares - [0.1, 0, 0.2, 0.7]).max() < DISTANCE
    np.testing.assert_allclose(np.unique(dropped), [0, 0.3 / 0.7], 1e-6)
    assert abs(np.mean(dropped == 0) - 0.3) < DISTANCE


@pytest.mark.parametrize("configs", [{}, {"seed": 5}])
def test_no_two_nodes_or_runs_share_their_numbers(device, configs):
    rows = runs(TWO, device, 3, **configs).reshape(6, COUNT)
    assert abs(np.corrcoef(rows) - np.eye(6)).max() < 6 / COUNT**0.5


def test_the_config_fixes_the_numbers_on_every_device(device):
    np.testing.assert_array_equal(runs(TWO, device, 2, seed=5), runs(TWO, "reference", 2, seed=5))
    assert not np.array_equal(runs(TWO, device, seed=5), runs(TWO, device, seed=6))
    assert not np.array_equal(runs(TWO, device), runs(TWO, device))
    with pytest.raises(Error, match="expected a whole number"):
        runs(TWO, device, seed="five")


def test_a_nodes_own_seed_wins(device):
    def seeded(own, **configs):
        return runs(TWO.replace("Like(", f"Like<seed={own}>("), device, 2, **configs)

    first = seeded(0.5)
    np.testing.assert_array_equal(first, seeded(0.5, seed=9))
    assert not np.array_equal(first[0], first[1]) and not np.array_equal(first, seeded(0.7))


def test_each_iteration_draws_anew(device):
    text = """(float[N] x) => (float[] y) <int64 n = {50}> {
        y = Loop(n, "") <body = step (int64 i, bool go) => (bool more, float[1] draw) {
            more = Identity(go) draw = RandomUniform<shape=[1]>()
        }>
    }"""
    assert len(np.unique(runs(text, device, 2, seed=1))) == 100
