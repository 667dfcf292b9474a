"""From calls on symbolic tensors to IR, and back: recording, replay, verification and the interpreter."""
