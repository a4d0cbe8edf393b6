"""The C++ examples, on pretrained models, against Transformers and PyTorch."""

import subprocess

import librosa
import numpy as np
import pytest
import soundfile
import torch
import transformers
from PIL import Image
from piper_voice import PIPER, PIPER_RATE, piper_inputs
from real_models import from_hub, onnx_runtime

import rushlight
from bench.catalog import ROOT
from examples import export

CAT = ROOT / "examples" / "demo" / "cat.png"
SENTENCES = [
    "ðə kˈændəl bˈɜːnz ˈɔːl nˈaɪt lˈɔŋ.",  # noqa: RUF001
    "ʃiː wˈɛnt tə ðə mˈɑːɹkɪt ænd bˈɔːt sˌʌm bɹˈɛd.",  # noqa: RUF001
    "ðə wˈɛðɚ wʌz kˈoʊld, bˌʌt ðə tʃˈɪldɹən plˈeɪd ɪnðə ɡˈɑːɹdən.",  # noqa: RUF001
    "wiː wɪl mˈiːt ɐɡˈɛn təmˈɑːɹoʊ mˈɔːɹnɪŋ.",  # noqa: RUF001
]


@pytest.fixture
def example(build_dir):
    def run(name, *arguments):
        program = build_dir / "bin" / f"example_cpp_{name}"
        result = subprocess.run([program, *arguments], capture_output=True, text=True, env={})
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


def exported(name, folder):
    repository = export.REPOSITORIES[name]
    from_hub(repository, "config.json")
    export.EXPORTS[name](repository, folder)
    return repository


def with_pillow(task, repository):
    processor = transformers.AutoImageProcessor.from_pretrained(repository, backend="pil")
    return transformers.pipeline(task, repository, image_processor=processor)


def share_and_rest(line):
    share, rest = line.split("%  ")
    return float(share) / 100, rest


def assert_ranked_as(lines, expected):
    assert [share_and_rest(line) for line in lines] == [
        (pytest.approx(each["score"], abs=2e-3), each["label"]) for each in expected
    ]


def test_classify(example, tmp_path):
    pipeline = with_pillow("image-classification", exported("classify", tmp_path))
    assert_ranked_as(example("classify", tmp_path, CAT), pipeline(str(CAT)))


def test_sentence(example, tmp_path):
    pipeline = transformers.pipeline("text-classification", exported("sentence", tmp_path))
    for sentence in ("A warm and funny film.", "Not what I'd call a café, alas 😞"):
        assert_ranked_as(example("sentence", tmp_path, sentence), pipeline(sentence))


def test_detect(example, tmp_path):
    pipeline = with_pillow("object-detection", exported("detect", tmp_path))
    found = sorted(pipeline(str(CAT), threshold=0.7), key=lambda each: -each["score"])
    lines = example("detect", tmp_path, CAT, tmp_path / "boxes.png")
    assert_ranked_as([line.rsplit("  ", 1)[0] for line in lines], found)
    for line, expected in zip(lines, found, strict=True):
        box = np.clip(list(expected["box"].values()), 0, Image.open(CAT).size * 2)
        np.testing.assert_allclose(np.float32(line.split()[-4:]), box, atol=1.1)
    assert (np.asarray(Image.open(tmp_path / "boxes.png")) == (0, 255, 0)).all(-1).sum() > 1000


def test_remove_background_takes_u2nets_steps(example, tmp_path):
    class Salience(torch.nn.Conv2d):
        def forward(self, x):
            scores = self._conv_forward(x, self.weight, self.bias)
            return torch.sigmoid(scores), scores

    torch.manual_seed(0)
    network = Salience(3, 1, 3, padding=1)
    photo = Image.open(CAT).convert("RGB").point(lambda level: level // 2)
    photo.save(tmp_path / "dim.png")
    small = np.asarray(photo.resize((320, 320), Image.BILINEAR))
    normal = (small / small.max() - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    image = torch.tensor(normal, dtype=torch.float32).permute(2, 0, 1)[None]
    scores = network(image)[0].detach().numpy()[0, 0]
    mask = Image.fromarray(np.uint8(np.rint(255 * (scores - scores.min()) / np.ptp(scores))))
    expected = np.dstack([photo, mask.resize(photo.size, Image.BILINEAR)])
    for name in ("u2net.onnx", "u2net.pt"):
        rushlight.export(network, image, tmp_path / name)
        example("remove_background", tmp_path / name, tmp_path / "dim.png", tmp_path / "cut.png")
        assert np.abs(np.asarray(Image.open(tmp_path / "cut.png"), int) - expected).max() <= 1


def test_transcribe_gives_transformers_words_at_any_rate_and_length(example, tmp_path):
    repository = exported("transcribe", tmp_path)
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(repository)
    processor = transformers.WhisperProcessor.from_pretrained(repository)
    piper = onnx_runtime(from_hub(*PIPER))
    spoken = [np.pad(piper(piper_inputs(each))[0].ravel(), 9000) for each in SENTENCES]
    for order, rate in [
        ([1], PIPER_RATE),
        ([0, 2], 44100),
        ([0, 1, 2, 3, 2, 0, 3, 1, 0, 2, 1, 3], 8000),
    ]:
        samples = librosa.resample(
            np.concatenate([spoken[i] for i in order]), orig_sr=PIPER_RATE, target_sr=rate
        )
        soundfile.write(tmp_path / "speech.wav", samples, rate)
        heard, _ = librosa.load(tmp_path / "speech.wav", sr=16000)
        is_long = len(heard) > 30 * 16000
        assert is_long == (len(order) > 2)
        inputs = processor(
            heard,
            sampling_rate=16000,
            return_tensors="pt",
            truncation=False,
            padding="longest" if is_long else "max_length",
        )
        ids = whisper.generate(
            **inputs, language="en", task="transcribe", return_timestamps=is_long
        )
        expected = processor.batch_decode(ids, skip_special_tokens=True)[0].strip()
        assert ("market" if 1 in order else "children") in expected
        assert example("transcribe", tmp_path, tmp_path / "speech.wav", "en") == [expected]
