"""Encoders in 8 bits: their conversion to ONNX graphs, and their runtime."""
