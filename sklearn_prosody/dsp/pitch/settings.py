"""The options of pitch tracking. NumPy is not imported, so that --help can show them quickly."""

from dataclasses import dataclass

from ..._utils.checks import check_number, check_option

METHODS = ("robust", "classic", "pysptk")
DEFAULT_METHOD = "robust"
DEFAULT_FMIN, DEFAULT_FMAX, DEFAULT_HOP = 60.0, 600.0, 0.005


@dataclass(frozen=True)
class PitchSettings:
    """The options of :func:`track_pitch`, checked."""

    method: str = DEFAULT_METHOD
    fmin: float = DEFAULT_FMIN
    fmax: float = DEFAULT_FMAX
    hop: float = DEFAULT_HOP
    threshold: float | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        check_option("method", self.method, METHODS)
        check_number("fmin", self.fmin, 20, 1000, "Hz")
        check_number("fmax", self.fmax, 1.1 * self.fmin, 2000, "Hz")
        check_number("hop", self.hop, 0.0005, 0.1, "seconds")
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1)
