#!/usr/bin/env python3
"""Trains the built-in digit classifier and writes it, with sample images, beside this file.

Needs torch, onnx, scikit-learn and Pillow. README.md credits the data set.
"""

from pathlib import Path

import torch
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

FOLDER = Path(__file__).parent
INK_LEVELS = 16  # The data set's pixels run from 0 to 16.
SAMPLE_DIGITS = (0, 2, 4, 7, 9)
EPOCHS = 40
BATCH = 64


def make_network() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(256, 10),
    )


def train(network: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
            optimizer.step()
    network.eval()


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images = torch.tensor(digits.images / INK_LEVELS, dtype=torch.float32).unsqueeze(1)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images, torch.tensor(digits.target), test_size=0.2, random_state=0
    )
    network = make_network()
    train(network, train_images, train_labels)
    correct = int((network(test_images).argmax(1) == test_labels).sum())
    print(f"{correct} of {len(test_labels)} held-out digits are right")

    batch = {0: "batch"}
    torch.onnx.export(
        nn.Sequential(network, nn.Softmax(1)).eval(),
        (test_images[:1],),
        str(FOLDER / "digits.onnx"),
        input_names=["image"],
        output_names=["probabilities"],
        dynamic_axes={"image": batch, "probabilities": batch},
        opset_version=17,
        dynamo=False,
    )
    for digit in SAMPLE_DIGITS:
        first_held_out = test_images[test_labels == digit][0, 0]
        pixels = (first_held_out * 255).round().to(torch.uint8).numpy()
        Image.fromarray(pixels).save(FOLDER / f"sample_{digit}.png")


if __name__ == "__main__":
    main()
