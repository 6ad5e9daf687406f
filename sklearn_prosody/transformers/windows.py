"""The step from segments to spectrogram windows."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from .._utils.arrays import object_array
from .._utils.checks import check_integer, check_number, check_option
from .._utils.types import Floats
from ..dsp.grid import check_inside
from ..dsp.pitch.settings import PitchSettings
from ..dsp.spectra import RATE, blur_filters, mel_filters, power_spectra
from ..segments.recording import Recording, map_recordings, recordings_of
from ..segments.steps import TableStep
from ..segments.table import (
    as_table,
    segment_times,
    warn_of_no_times,
)


class SpectrogramWindows(TransformerMixin, TableStep):
    """Describe each segment by a few spectra from around its middle.

    The middle is the time in the column ``nucleus`` if there is one, and else the midpoint. Each
    spectrum is a frame, and a segment's frames together are its window.

    The default has the size of the input of Liu, Ghosh and Scherer (2018): 6 frames of 129 bins
    at 16 kHz. Audio at other rates is resampled. A frame that would reach past the recording's
    edge is moved inside it. A row with no ``start`` or no ``end`` gives a row of NaN.

    Parameters
    ----------
    n_frames : int, default=6
        How many spectra describe a segment.
    frame_step : float, default=0.04
        Seconds between frames.
    n_fft : int, default=256
        Samples in a frame, at 16 kHz.
    n_mels : int, optional
        Give this many mel bands from ``fmin`` to ``fmax`` in place of the FFT bins. With few
        labels or none, :class:`OrthogonalAutoencoder` does best on 39.
    fmin, fmax : float, default=200 and 5000
        The range of the mel bands, in Hz.
    smoothing : float, default=60
        Standard deviation in Hz of a blur across the bins, which turns harmonics into formants as
        a wide-band spectrogram does. Mel bands need none, and ignore it.
    dynamic_range : float, default=50
        Levels more than this many dB under the window's peak are evened out, and with them the
        recording's noise.
    center : {"frame", "window", None}, default="frame"
        Subtract the mean level of each frame, or of the whole window, so that gain does not matter.
    segments : {"given", "whole"}, default="given"
        Use the table's times, or take the middle of each recording.
    channel, sample_rate, n_jobs, verbose
        As in :class:`SwipePitch`.

    See Also
    --------
    OrthogonalAutoencoder : Learn features from these windows that hide the speaker's sex.
    ProsodyFeatures : Named measures of pitch, loudness, timing and voice quality.

    References
    ----------
    Liu, Ghosh and Scherer (2018). Towards learning nuisance-free representations of speech. ICASSP.

    Examples
    --------
    >>> from sklearn_prosody.datasets import make_corpus
    >>> SpectrogramWindows().fit_transform(make_corpus(1, 1)).shape
    (10, 774)
    """

    _learns = False

    def __init__(
        self,
        n_frames: int = 6,
        frame_step: float = 0.04,
        *,
        n_fft: int = 256,
        n_mels: int | None = None,
        fmin: float = 200.0,
        fmax: float = 5000.0,
        smoothing: float = 60.0,
        dynamic_range: float = 50.0,
        center: str | None = "frame",
        segments: str = "given",
        channel: int | None = None,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_frames = n_frames
        self.frame_step = frame_step
        self.n_fft = n_fft
        self.n_mels = n_mels
        self.fmin = fmin
        self.fmax = fmax
        self.smoothing = smoothing
        self.dynamic_range = dynamic_range
        self.center = center
        self.segments = segments
        self.channel = channel
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. Nothing is learned."""
        self._check()
        return self

    def transform(self, X: Any) -> Floats:
        """Measure the window of each row.

        Returns
        -------
        ndarray of shape (n_rows, n_frames * n_bands)
            Levels in dB, as float32. All bands of the first frame come first.
        """
        self._check()
        table = as_table(X)
        starts, ends = segment_times(table, self.segments == "whole", type(self).__name__)
        if self.segments == "given":
            warn_of_no_times(table)
        nuclei = np.full(len(table), np.nan)
        if self.segments == "given" and "nucleus" in table:
            nuclei = pd.to_numeric(table["nucleus"]).to_numpy(float, na_value=np.nan)
        times = np.c_[starts, ends, nuclei]
        if self.n_mels is None:
            filters = blur_filters(self.smoothing, self.n_fft)
        else:
            filters = mel_filters(self.n_mels, self.n_fft, self.fmin, self.fmax)
        settings, timed = PitchSettings(channel=self.channel), np.flatnonzero(~np.isnan(starts))
        found = recordings_of(table, settings, self.sample_rate, timed)
        job, own_times = partial(self._windows, filters), (times[each.rows] for each in found)
        progress = "Reading spectra" if self.verbose else None
        results = map_recordings(job, found, own_times, n_jobs=self.n_jobs, progress=progress)
        windows = np.full((len(table), self.n_frames * self._n_bands), np.nan, np.float32)
        for recording, levels in zip(found, results, strict=True):
            windows[recording.rows] = levels
        return windows

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``frame0_bin0`` and so on, or ``frame0_mel0``."""
        band = "bin" if self.n_mels is None else "mel"
        return object_array(
            [f"frame{f}_{band}{b}" for f, b in np.ndindex(self.n_frames, self._n_bands)]
        )

    @property
    def _n_bands(self) -> int:
        return self.n_mels or self.n_fft // 2 + 1

    def _check(self) -> None:
        check_integer("n_frames", self.n_frames, 1, 1000)
        check_number("frame_step", self.frame_step, 0.0005, 0.5, "seconds")
        check_integer("n_fft", self.n_fft, 16, 8192)
        check_option("center", self.center, ("frame", "window", None))
        check_number("smoothing", self.smoothing, 0, 1000, "Hz")
        check_number("dynamic_range", self.dynamic_range, 1, 200, "dB")
        check_option("segments", self.segments, ("given", "whole"))
        if self.n_mels is not None:
            check_integer("n_mels", self.n_mels, 2, self.n_fft // 2)
            check_number("fmin", self.fmin, 0, RATE / 2 - 1, "Hz")
            check_number("fmax", self.fmax, self.fmin + 1, RATE / 2, "Hz")

    def _windows(self, filters: Floats, recording: Recording, times: Floats) -> Floats:
        sound, (starts, ends, nuclei) = recording.sound, times.T
        if self.segments == "whole":
            starts, ends = np.zeros(len(starts)), np.full(len(ends), sound.duration)
        centres = np.where(np.isnan(nuclei), (starts + ends) / 2, nuclei)
        check_inside(
            np.minimum(starts, centres), np.maximum(ends, centres), sound.duration, sound.name
        )
        offsets = (np.arange(self.n_frames) - (self.n_frames - 1) / 2) * self.frame_step
        power = power_spectra(sound, (centres[:, None] + offsets).ravel(), self.n_fft)
        power = (power @ filters).reshape(len(centres), self.n_frames, -1)
        floor = power.max(axis=(1, 2), keepdims=True) * 10 ** (-self.dynamic_range / 10)
        levels = 10 * np.log10(power + floor + 1e-30)
        if self.center is not None:
            levels -= levels.mean(axis=2 if self.center == "frame" else (1, 2), keepdims=True)
        return levels.reshape(len(centres), -1)
