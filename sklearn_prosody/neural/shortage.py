"""Whether there are enough speakers for removal to carry over to new ones."""

import numpy as np
import pandas as pd

from .._utils.types import Ints
from .._utils.wording import listing

ENOUGH_SPEAKERS, ENOUGH_IN_A_CLASS = 20, 5
SPEAKER_WORDS = ("speaker", "talker", "subject", "participant")


def speaker_shortage(
    name: str, classes: np.ndarray, codes: Ints, speakers: Ints | None
) -> str | None:
    """Say why one nuisance has too few speakers; None if it has enough, or they are not known."""
    if speakers is None:
        if name.lower().removesuffix("_id") not in SPEAKER_WORDS:
            return None
        speakers = codes
    speakers, codes = speakers[codes >= 0], codes[codes >= 0]
    by_class = pd.Series(speakers).groupby(codes).nunique().to_numpy()
    n_speakers, is_thin = len(np.unique(speakers)), by_class < ENOUGH_IN_A_CLASS
    is_the_speaker = (by_class == 1).all()
    if n_speakers < ENOUGH_SPEAKERS:
        cause = f"there are {n_speakers}, and it takes {ENOUGH_SPEAKERS} or more"
    elif is_thin.any() and not is_the_speaker:
        cause = f"the class {listing(classes[is_thin])} has fewer than {ENOUGH_IN_A_CLASS}"
    else:
        return None
    return (
        f"There are too few speakers to learn to remove {name}: {cause}. It may be hidden in "
        "these speakers and plain in new ones. Add speakers, and run audit_leakage on some that "
        "fit has not seen."
    )
