import numpy as np

from kbqa.models.model import SHIPPED
from kbqa.training.probes import PROBES_FILE, probes
from kbqa_ingest import load


def test_the_shipped_model_reads_what_it_was_fitted_on():
    found = probes(SHIPPED, load)
    with np.load(SHIPPED / PROBES_FILE) as recorded:
        assert found.keys() == recorded.keys()
        for name, own in found.items():
            advice = f"The features of the {name} changed. Fit it again: see kbqa/models/README.md."
            assert own.shape == recorded[name].shape, advice
            # Processors round 8-bit products differently.
            assert np.allclose(own, recorded[name], rtol=0, atol=0.15), advice
