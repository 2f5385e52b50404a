"""Writes down up to 30 seconds of speech, with Whisper on nnrt.

It needs optimum-onnx, scipy and soundfile:

    python examples/transcribe.py hello.wav
"""

import argparse

import nnrt.onnxruntime

nnrt.onnxruntime.install()

import soundfile  # noqa: E402
from optimum.onnxruntime import ORTModelForSpeechSeq2Seq  # noqa: E402
from scipy.signal import resample_poly  # noqa: E402
from transformers import AutoProcessor  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("sound")
parser.add_argument(
    "--model", default="openai/whisper-tiny", help="a name on the hub, or a folder with an export"
)
arguments = parser.parse_args()

channels, own_rate = soundfile.read(arguments.sound, always_2d=True)
processor = AutoProcessor.from_pretrained(arguments.model)
rate = processor.feature_extractor.sampling_rate
samples = resample_poly(channels.mean(1), rate, own_rate)
if len(samples) > processor.feature_extractor.n_samples:
    parser.error("the sound is longer than the model's window")
model = ORTModelForSpeechSeq2Seq.from_pretrained(arguments.model)
tokens = model.generate(**processor(samples, sampling_rate=rate, return_tensors="pt"))
print(processor.batch_decode(tokens, skip_special_tokens=True)[0].strip())
