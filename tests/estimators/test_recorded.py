"""Every estimator predicts, and searches, as it did when the record was made."""

import json

import numpy as np
import pytest

from .recorded.cases import FITS, RECORD, observed


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_as_recorded(name):
    recorded, found = json.loads(RECORD.read_text())[name], observed(name)
    for figure, values in recorded.items():
        # Another processor rounds otherwise, and a noise-free fit magnifies that.
        np.testing.assert_allclose(found[figure], values, rtol=1e-3, err_msg=figure)
