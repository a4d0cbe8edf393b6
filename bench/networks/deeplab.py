"""torchvision's DeepLabV3 on MobileNetV3, with a tensor as its result instead of a dict."""

from torch import Tensor, nn
from torchvision.models import segmentation


class DeepLab(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)

    def forward(self, image: Tensor) -> Tensor:
        scores: Tensor = self.model(image)["out"]
        return scores
