#!/usr/bin/env python3
"""Fetches or exports models that people ship, and uses each through its own library.

FOLDER/NAME.json gets the library's answer. For each file that it ran, FOLDER/NAME/ gets a link to
the file, and an .npz of its last inputs. Needs bench/requirements-real.txt.
"""

import argparse
import json
import wave
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

SENTENCE = "The quick brown fox jumps over the lazy dog."
RATE = 16000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

# Libraries are imported where they are used, so that --only needs no others.


def piper(store: Path) -> object:
    from piper import PiperVoice, SynthesisConfig

    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    (chunk,) = voice.synthesize(SENTENCE, steady)
    if not (store / "speech.wav").exists():
        from scipy.signal import resample_poly

        samples = resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate)
        with wave.open(str(store / "speech.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(np.int16(np.pad(samples, RATE // 2) * 30000).tobytes())
    return chunk.audio_float_array.tolist()


def piper_vowels(store: Path) -> object:
    """The networks that add vowel marks before Piper speaks."""
    from piper.hebrew import NakdimonDiacritizer
    from piper.tashkeel import TashkeelDiacritizer

    hebrew = "השועל החום המהיר קופץ מעל הכלב העצלן"
    arabic = "الثعلب البني السريع يقفز فوق الكلب الكسول"
    return [NakdimonDiacritizer()(hebrew), TashkeelDiacritizer()(arabic)]


def speech(store: Path) -> NDArray[np.float32]:
    if not (store / "speech.wav").exists():
        raise SystemExit("the speech comes from piper, so run that first")
    with wave.open(str(store / "speech.wav")) as file:
        return (np.frombuffer(file.readframes(-1), np.int16) / 32768).astype(np.float32)


def writing(text: str, size: tuple[int, int]) -> Image.Image:
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((12, 8), text, "black", ImageFont.load_default(36), spacing=24)
    return image


def cat() -> Image.Image:
    from skimage import data

    return Image.fromarray(data.chelsea())


def exported(store: Path, repository: str, task: str) -> Path:
    folder = store / repository.split("/")[1]
    if not any(folder.glob("*.onnx")):
        from optimum.exporters.onnx import main_export

        main_export(repository, folder, task, do_validation=False)
    return folder


def run_file(path: Path | str, feeds: Mapping[str, Any]) -> list[NDArray[Any]]:
    session = onnxruntime.InferenceSession(str(path))
    return list(session.run(None, {x.name: feeds[x.name] for x in session.get_inputs()}))


def kokoro(store: Path) -> object:
    """The hub's voices are separate files, so this one speaks in the neutral style."""
    path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    hello = np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]])
    style, speed = np.zeros((1, 256), np.float32), np.ones(1, np.float32)
    return run_file(path, {"input_ids": hello, "style": style, "speed": speed})[0].shape


def whisper(store: Path, use_io_binding: bool = False) -> object:
    from optimum.onnxruntime import ORTModelForSpeechSeq2Seq
    from transformers import AutoProcessor

    folder = exported(store, "openai/whisper-tiny", "automatic-speech-recognition-with-past")
    processor = AutoProcessor.from_pretrained(folder)
    model = ORTModelForSpeechSeq2Seq.from_pretrained(folder, use_io_binding=use_io_binding)
    features = processor(speech(store), sampling_rate=RATE, return_tensors="pt")
    return processor.batch_decode(model.generate(**features, language="en"))


def t5(store: Path) -> object:
    from optimum.onnxruntime import ORTModelForSeq2SeqLM
    from transformers import AutoTokenizer

    folder = exported(store, "google-t5/t5-small", "text2text-generation-with-past")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    texts = [f"translate English to German: {text}" for text in (SENTENCE, "Good night.")]
    tokens = tokenizer(texts, padding=True, return_tensors="pt")
    model = ORTModelForSeq2SeqLM.from_pretrained(folder)
    return tokenizer.batch_decode(model.generate(**tokens, num_beams=2, max_new_tokens=30))


def wav2vec2(store: Path) -> object:
    from optimum.onnxruntime import ORTModelForCTC
    from transformers import AutoProcessor

    folder = exported(store, "facebook/wav2vec2-base-960h", "automatic-speech-recognition")
    processor = AutoProcessor.from_pretrained(folder)
    values = processor(speech(store), sampling_rate=RATE, return_tensors="np")
    return processor.batch_decode(
        ORTModelForCTC.from_pretrained(folder)(**values).logits.argmax(-1)
    )


def vision(repository: str, task: str, store: Path) -> object:
    from transformers import AutoImageProcessor

    folder = exported(store, repository, task)
    pixels = AutoImageProcessor.from_pretrained(folder)(cat(), return_tensors="np")
    return run_file(folder / "model.onnx", pixels)[0][0, :8].tolist()


def fastembed(store: Path) -> object:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = "Xenova/all-MiniLM-L6-v2"
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384)
    folder = snapshot_download(name, allow_patterns=["*.json", "onnx/model.onnx"])
    model = TextEmbedding(name, specific_model_path=folder)
    return [vector.tolist() for vector in model.embed([SENTENCE, "Good night."])]


def silero_vad(store: Path) -> object:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    return get_speech_timestamps(torch.from_numpy(speech(store)), load_silero_vad(onnx=True))


def magika(store: Path) -> object:
    from magika import Magika

    result = Magika().identify_path(argparse.__file__)
    return [str(result.output.label), result.score]


def rapidocr(store: Path) -> object:
    from rapidocr import RapidOCR

    result = RapidOCR()(writing(f"{SENTENCE}\nInvoice 2041, total 38.50", (900, 160)))
    return [result.txts, result.scores, result.boxes.tolist()]


def ddddocr(store: Path) -> object:
    from ddddocr import DdddOcr

    image = writing("k7w3", (120, 60))
    return [DdddOcr(show_ad=False, beta=beta).classification(image) for beta in (False, True)]


def openwakeword(store: Path) -> object:
    from openwakeword import Model

    np.random.seed(0)  # It starts its buffers from noise.
    frames = Model().predict_clip(str(store / "speech.wav"))
    return [[float(score) for score in frame.values()] for frame in frames]


def onnx_asr(store: Path) -> object:
    """Its recognisers are not in the package, and its feature extractors are."""
    from importlib.resources import files

    waves = speech(store)[None]
    feeds = {"waveforms": waves, "waveforms_lens": np.array([waves.size])}
    folder = Path(str(files("onnx_asr.preprocessors") / "data"))
    names = "gigaam_v2", "kaldi", "nemo80", "nemo80_conv", "whisper80_conv"
    return [float(run_file(folder / f"{name}.onnx", feeds)[0].std()) for name in names]


USES: dict[str, Callable[[Path], object]] = {
    "piper": piper,
    "piper_vowels": piper_vowels,
    "kokoro": kokoro,
    "whisper": whisper,
    "whisper_io_binding": partial(whisper, use_io_binding=True),
    "t5": t5,
    "wav2vec2": wav2vec2,
    "dinov2": partial(vision, "facebook/dinov2-small", "feature-extraction"),
    "detr": partial(vision, "facebook/detr-resnet-50", "object-detection"),
    "fastembed": fastembed,
    "silero_vad": silero_vad,
    "magika": magika,
    "rapidocr": rapidocr,
    "ddddocr": ddddocr,
    "openwakeword": openwakeword,
    "onnx_asr": onnx_asr,
}


@contextmanager
def recording(folder: Path) -> Iterator[None]:
    last: dict[Path, dict[str, NDArray[Any]]] = {}
    run = onnxruntime.InferenceSession.run

    def record(session: Any, names: Any, feeds: Any, *more: Any, **options: Any) -> Any:
        last[Path(session._model_path)] = {
            x.name: np.array(
                feeds[x.name], "float32" if x.type == "tensor(float)" else x.type[7:-1]
            )
            for x in session.get_inputs()
        }
        return run(session, names, feeds, *more, **options)

    onnxruntime.InferenceSession.run = record
    yield
    onnxruntime.InferenceSession.run = run
    for model, feeds in last.items():
        folder.mkdir(exist_ok=True)
        link = folder / model.name
        link.unlink(missing_ok=True)
        link.symlink_to(model.absolute())
        np.savez(link.with_suffix(".npz"), allow_pickle=False, **feeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=USES, default=list(USES))
    parser.add_argument("--store", type=Path, help="where exports lie; FOLDER/store by default")
    args = parser.parse_args()
    store = args.store or args.folder / "store"
    for folder in (args.folder, store):
        folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        with recording(args.folder / name):
            answer = json.dumps(USES[name](store))
        (args.folder / f"{name}.json").write_text(answer)
        print(f"{name}: {answer:.100}")


if __name__ == "__main__":
    main()
