"""Which models the sweep has and where their files lie. Importing this does not import PyTorch."""

import argparse
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.accuracy import Array
from bench.catalog import ROOT
from bench.formats import FORMATS, file_name

GROUPS = {
    "classification": """
        alexnet convnext_tiny densenet121 efficientnet_b0 googlenet inception_v3 maxvit_t mnasnet0_5
        mobilenet_v2 mobilenet_v3_small regnet_y_400mf resnet18 shufflenet_v2_x0_5 squeezenet1_1
        swin_v2_t vgg11_bn vit_b_32""",
    "segmentation": "deeplabv3_mobilenet_v3_large fcn_resnet50 lraspp_mobilenet_v3_large",
    "detection": """
        fasterrcnn_mobilenet_v3_large_320_fpn fcos_resnet50_fpn keypointrcnn_resnet50_fpn
        maskrcnn_resnet50_fpn retinanet_resnet50_fpn ssd300_vgg16 ssdlite320_mobilenet_v3_large""",
    "video": "mc3_18 mvit_v2_s r2plus1d_18 r3d_18 s3d swin3d_t",
    "flow": "raft_small",
    "timm": """
        coat_lite_tiny convnextv2_atto deit_tiny_distilled_patch16_224 dla46_c edgenext_xx_small
        efficientformerv2_s0 efficientvit_b0 eva02_tiny_patch14_224 ghostnet_050 gmlp_ti16_224
        levit_128s mobilenetv4_conv_small mobilevit_xxs nf_regnet_b0 pit_ti_224 poolformer_s12
        pvt_v2_b0 resnest14d tf_efficientnet_lite0 xcit_nano_12_p16_224""",
    "transformers": "bert gpt2 whisper",
    "torchaudio": """
        mel_spectrogram mfcc resample inverse_spectrogram wav2vec2 conformer conv_tasnet
        deepspeech""",
}


@dataclass(frozen=True)
class Reference:
    """Two calls. The first is the one that was traced or exported."""

    calls: list[tuple[Any, ...]]
    answers: list[list[Array]]


@dataclass(frozen=True)
class Note:
    """What became of a model in one format, in PyTorch's hands."""

    failure: str | None = None
    """Why PyTorch cannot write the file, or cannot run what it wrote."""
    answers: list[list[Array]] | None = None
    """The file's answers in PyTorch, if they are not the eager model's."""


@dataclass(frozen=True)
class Entry:
    name: str
    group: str
    folder: Path

    @property
    def builder(self) -> str:
        """The module whose `build` makes the network."""
        is_package = self.group in ("timm", "transformers", "torchaudio")
        return f"bench.sweep.of_{self.group if is_package else 'torchvision'}"

    @property
    def reference_path(self) -> Path:
        return self.folder / "reference.pickle"

    def path(self, form: str) -> Path:
        return self.folder / file_name(self.name, form)

    def note_path(self, form: str) -> Path:
        return self.folder / f"{form}.pickle"

    def reference(self) -> Reference:
        reference: Reference = pickle.loads(self.reference_path.read_bytes())
        return reference

    def note(self, form: str) -> Note:
        note: Note = pickle.loads(self.note_path(form).read_bytes())
        return note


def add_choices(parser: argparse.ArgumentParser) -> None:
    names = [*GROUPS, *" ".join(GROUPS.values()).split()]
    parser.add_argument("--models", nargs="+", choices=names, metavar="MODEL_OR_GROUP")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "sweep")


def chosen(arguments: argparse.Namespace) -> list[Entry]:
    return [
        Entry(name, group, arguments.folder.resolve() / name)
        for group, names in GROUPS.items()
        for name in names.split()
        if not arguments.models or {name, group} & set(arguments.models)
    ]
