"""Runs real networks on the NPU drivers through the C API, and compares with ONNX Runtime.

Each runs isolated and in-process. bench/export_models.py writes the models.
The exit code is 1 if a result is too far off, or too little of a network is on the device.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from bench.cases import CASES, make_job
from bench.engines import BASELINE, OURS, engine_class
from bench.job import Array, Job
from bench.suite import largest_error
from bench.worker import ROOT


@dataclass(frozen=True)
class Device:
    tolerance: float
    fallback: str


DEVICES = {"openvino-cpu": Device(1e-3, "none"), "npu-emulated": Device(2e-2, "cpu")}
DEFAULT_CASES = ["resnet18", "mobilenet_v2", "minilm_16"]
# The share of the FLOPs that must run on the device, with the shapes pinned.
LEAST_SHARES = {"resnet18": 1.0, "minilm": 0.9}
COLUMNS = ["Network", "Device", "Isolated", "In-process", "FLOPs on it", "Nodes on cpu", "Verdict"]


def outputs_of(job: Job, environment: dict[str, str]) -> list[Array]:
    os.environ.update(environment)
    engine = engine_class(job.runtime)(job)
    for name, value in job.feeds.items():
        engine.feed(name, value)
    engine.run()
    return [engine.output(name).copy() for name in job.outputs]


def run_apart(job: Job, **environment: str) -> list[Array]:
    """In a new process, since the library reads its environment once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(outputs_of, job, environment).result()


def placement(job: Job, device: str) -> tuple[float, int]:
    """The device's share of the FLOPs, and the number of nodes that fall back."""
    shapes = (f"{name}:{'x'.join(map(str, value.shape))}" for name, value in job.feeds.items())
    command = [str(job.libraries.parent / "bin/nnrt"), "inspect", str(job.model), "--json"]
    command += ["--device", device, "--shape", ",".join(shapes)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip())
    shares = json.loads(result.stdout)["placement"]["devices"]
    return (
        sum(share["flops_share"] for share in shares if share["device"] == device),
        sum(share["nodes"] for share in shares if share["device"] != device),
    )


def measure(job: Job, expected: list[Array], name: str) -> list[str]:
    """The cells from "Isolated" on."""
    device, least = DEVICES[name], LEAST_SHARES.get(job.model.stem, 0)
    job = replace(job, runtime=OURS, configs={"fallback": device.fallback})
    try:
        share, fallen = placement(job, name)
        errors = [
            largest_error(run_apart(job, NNRT_DEVICES=name, NNRT_DRIVER_IN_PROCESS=mode), expected)
            for mode in "01"
        ]
    except RuntimeError as error:
        return ["", "", "", "", f"failed: {error}"]
    verdict = "ok"
    if max(errors) > device.tolerance:
        verdict = f"over {device.tolerance:g}"
    elif share < least or (least == 1 and fallen > 0):
        verdict = "too much falls back"
    return [*(f"{error:.1e}" for error in errors), f"{share:.1%}", str(fallen), verdict]


def rows(models: dict[str, Path], devices: list[str], build: Path) -> Iterator[list[str]]:
    for case, model in models.items():
        job = make_job(CASES[case], model, build / "lib")
        expected = run_apart(replace(job, runtime=BASELINE))
        for device in devices:
            yield [CASES[case].title, device, *measure(job, expected, device)]


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.drivers", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds the models, as NAME.onnx")
    add("--models", nargs="+", choices=CASES, default=DEFAULT_CASES, metavar="NAME")
    add("--devices", nargs="+", choices=DEVICES, default=list(DEVICES))
    add("--build", type=Path, default=ROOT / "build/release", help="default: build/release")
    args = parser.parse_args()
    models = {case: args.folder.resolve() / f"{CASES[case].model}.onnx" for case in args.models}
    if missing := sorted({model.name for model in models.values() if not model.exists()}):
        parser.error(f"{args.folder} lacks {', '.join(missing)}; run bench/export_models.py")
    if not (args.build / "bin/nnrt").exists():
        parser.error(f"{args.build} has no bin/nnrt; build the project first")

    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    passed = True
    for row in rows(models, args.devices, args.build.resolve()):
        print("|", " | ".join(row), "|", flush=True)
        passed = passed and row[-1] == "ok"
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
