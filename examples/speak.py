"""Speaks a text into a WAV file, with Piper on nnrt. It needs piper-tts and huggingface_hub.

python examples/speak.py "Hello, world." hello.wav
"""

import argparse
import wave

import nnrt.onnxruntime

nnrt.onnxruntime.install()

from huggingface_hub import hf_hub_download  # noqa: E402
from piper import PiperVoice  # noqa: E402

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("text")
parser.add_argument("output")
parser.add_argument("--voice", help="an .onnx file; by default one from the Hugging Face hub")
arguments = parser.parse_args()

if arguments.voice is None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
voice = PiperVoice.load(arguments.voice or hf_hub_download("rhasspy/piper-voices", VOICE))
with wave.open(arguments.output, "wb") as file:
    voice.synthesize_wav(arguments.text, file)
