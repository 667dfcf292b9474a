"""File formats: checkpoints, saved programs, ONNX, archives and sound, from bytes to objects and back."""
