"""`F.interpolate` by a scale factor, which the file holds only rounded to float32."""

import io

import numpy as np
import pytest
import torch
from torch.nn import functional

import rushlight


class Interpolate(torch.nn.Module):
    def __init__(self, **options):
        super().__init__()
        self.options = options

    def forward(self, image):
        return functional.interpolate(image, **self.options)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize(
    "scale", [0.7, 2 / 3, 1.02, (1.02, 2.3), 1.1, 1.4, 1.7, 2.01, 3.0], ids=str
)
def test_every_size_matches_pytorch(mode, scale):
    module = Interpolate(scale_factor=scale, mode=mode)
    file = io.BytesIO()
    torch.onnx.export(
        module,
        (torch.zeros(1, 2, 9, 9),),
        file,
        input_names=["image"],
        dynamic_axes={"image": {2: "height", 3: "width"}},
        dynamo=False,
    )
    model = rushlight.load(file.getvalue())
    for width in range(3, 130):
        image = torch.rand(1, 2, 3 + width % 47, width, generator=torch.Generator().manual_seed(1))
        np.testing.assert_allclose(model(image), module(image).numpy(), atol=1e-4, strict=True)
