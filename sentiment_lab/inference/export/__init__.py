"""A model as ONNX, to run without torch."""
