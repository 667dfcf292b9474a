"""Random tensors. `generation` has the keys and the basic draws that the others build on."""
