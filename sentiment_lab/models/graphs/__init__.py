"""Writing classifiers as ONNX graphs. Only an export imports these modules."""
