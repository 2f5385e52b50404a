"""Of ONNX Runtime's tools for transformers, what Optimum needs to run a model."""
