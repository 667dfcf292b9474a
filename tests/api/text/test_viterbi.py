import numpy as np

import paddle

from modes import in_every_mode


@in_every_mode
def test_transitions_outweigh_a_greedy_choice(run):
    def decode(potentials, transitions, lengths):
        return paddle.text.ViterbiDecoder(transitions, include_bos_eos_tag=False)(potentials, lengths)

    potentials = np.array([[[2, 0], [0, 5], [2, 0], [9, 0]]] * 2, "float32")
    scores, paths = run(decode, potentials, -9 + 9 * np.eye(2, dtype="float32"), np.array([3, 1]))
    assert (scores.tolist(), paths.tolist()) == ([5, 2], [[1, 1, 1], [0, 0, 0]])
