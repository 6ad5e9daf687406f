"""Tables in memory, of any library, as pandas tables."""

from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd


def as_pandas(source: Any, name: str) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    frame = nw.from_native(source, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise ValueError(
            f"{name} must be the path of a table, or a pandas, polars or pyarrow table; got "
            f"{type(source).__name__}."
        )
    # By way of lists, because polars' own conversion needs pyarrow.
    eager = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return pd.DataFrame(eager.to_dict(as_series=False))
