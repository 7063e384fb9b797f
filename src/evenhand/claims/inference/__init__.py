"""Run a trained classifier: in float32, in half precision on a GPU, or in int8 on a CPU."""
