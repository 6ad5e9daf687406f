"""A frame network gives the same outputs however its frames are cut into blocks."""

import numpy as np

from sklearn_prosody.dsp import network


def test_blocks_leave_no_seam(monkeypatch):
    detector = network.load_network("sklearn_prosody.dsp", "nuclei.npz")
    inputs = np.random.default_rng(0).random((251, 26), np.float32)
    whole = detector.run(inputs)
    monkeypatch.setattr(network, "BLOCK_STEPS", 60)
    np.testing.assert_allclose(detector.run(inputs), whole, atol=1e-4)
