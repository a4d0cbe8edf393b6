"""The benchmark models, their export to ONNX, and the comparison with ONNX Runtime."""
