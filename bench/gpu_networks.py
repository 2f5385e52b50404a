"""The networks that gpu.py times. Their weights repeat one short list, so that their files
compress to very little, and so that any release of PyTorch makes the same.
"""

from collections import Counter
from typing import Any

import numpy as np
import torch
import torchvision
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder

# Its length is a prime, so that no two rows of a matrix are alike.
PATTERN = np.random.RandomState(0).standard_normal(4099).astype(np.float32)
IMAGE = (1, 3, 224, 224)
INPUTS = {
    "resnet50": IMAGE,
    "mobilenet_v2": IMAGE,
    "efficientnet_b0": IMAGE,
    "minilm": (1, 128),
    "vit_b16": IMAGE,
    "whisper_tiny_encoder": (1, 80, 3000),
}


def repeat_weights(network: Any, gain: float = 1) -> Any:
    seen: Counter[tuple[int, ...]] = Counter()
    for name, weights in network.named_parameters():
        shape = tuple(weights.shape)
        if len(shape) > 1:
            seen[shape] += 1
            pattern = np.roll(PATTERN, 37 * seen[shape]) * (gain / weights[0].numel()) ** 0.5
            weights.data = torch.from_numpy(np.resize(pattern, shape)).to(weights.dtype)
        elif name.endswith("bias"):
            weights.data.zero_()
    return network.eval()


class FirstOutput(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Any) -> Any:
        return self.network(x, return_dict=False)[0]


def make_network(name: str, attention: str) -> Any:
    options: dict[str, Any] = {"attn_implementation": attention}
    network: Any
    if name == "minilm":
        options |= {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
        network = transformers.BertModel(transformers.BertConfig(**options))
    elif name == "vit_b16":
        options["num_labels"] = 1000
        network = transformers.ViTForImageClassification(transformers.ViTConfig(**options))
    elif name == "whisper_tiny_encoder":
        network = WhisperEncoder(transformers.WhisperConfig(**options))
    else:
        return repeat_weights(torchvision.models.get_model(name), gain=2)
    return repeat_weights(FirstOutput(network))


def make_input(name: str) -> Any:
    x = torch.from_numpy(np.resize(PATTERN, INPUTS[name]))
    return (x.abs() * 5000).long() if name == "minilm" else x
