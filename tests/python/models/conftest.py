"""Real models, held against ONNX Runtime or PyTorch."""

# Before rushlight: conda's PyTorch needs a newer libstdc++ than the system's, and the first wins.
import torch  # noqa: F401
