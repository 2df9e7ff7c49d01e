"""Which samples belong together."""

import numpy as np
import pandas as pd


def patients_of(samples: pd.DataFrame) -> np.ndarray:
    """A number for each row's `group`. A sample with no known patient stands alone."""
    alone = "sample " + samples["sample"].astype(str).to_numpy(object)
    known = samples.reindex(columns=["group"])["group"].astype("string")
    patients = ("patient " + known).to_numpy(object, na_value=None)
    return pd.factorize(np.where(pd.isna(patients), alone, patients))[0]
