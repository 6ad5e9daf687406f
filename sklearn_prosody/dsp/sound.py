"""A recording as a stream of mono blocks, so that its length does not bound memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr

from .._utils.checks import check_integer, check_number
from .._utils.parallel import map_on_spare_cores
from .._utils.types import Floats, Result

BLOCK_SAMPLES = 1 << 18
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 2_000, 768_000
MAX_CHANNELS, MAX_HOURS = 64, 48


@dataclass(frozen=True)
class Sound:
    """Samples that can be read any number of times.

    ``read`` yields float32 blocks of shape (samples, channels). With ``channel=None`` the
    channels are averaged, after flipping any that is mostly the inverse of the loudest.
    """

    read: Callable[[], Iterable[Floats]]
    n_samples: int
    n_channels: int
    sample_rate: float
    channel: int | None = None
    name: str = "The audio"

    def __post_init__(self) -> None:
        check_number(
            f"{self.name}: the sample rate",
            self.sample_rate,
            MIN_SAMPLE_RATE,
            MAX_SAMPLE_RATE,
            "Hz",
        )
        if self.n_samples == 0:
            raise ValueError(f"{self.name} is empty: it has no samples.")
        if self.duration > MAX_HOURS * 3600:
            raise ValueError(
                f"{self.name} claims to last {self.duration / 3600:,.0f} hours, over the limit of "
                f"{MAX_HOURS} hours. Split it or, if it is shorter, export it again."
            )
        check_integer(f"{self.name}: the number of channels", self.n_channels, 1, MAX_CHANNELS)
        if self.channel is not None:
            check_integer(f"{self.name}: channel", self.channel, 0, self.n_channels - 1)

    @classmethod
    def from_array(cls, samples: Any, sample_rate: float, channel: int | None = None) -> "Sound":
        """Wrap samples of any scale; of two axes, the shorter one holds the channels."""
        array = np.asarray(samples)
        if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
            raise ValueError(
                "Samples must be real numbers of shape (n,), (n, channels) or (channels, n); "
                f"got {array.dtype} of shape {array.shape}."
            )
        if array.ndim == 1 or array.size == 0:
            array = array.reshape(-1, 1)
        elif array.shape[0] < array.shape[1]:
            array = array.T
        zero = np.iinfo(array.dtype).max // 2 + 1 if array.dtype.kind == "u" else 0

        def read() -> Iterator[Floats]:
            for start in range(0, len(array), BLOCK_SAMPLES):
                block = array[start : start + BLOCK_SAMPLES].astype(np.float32, copy=False)
                yield block - np.float32(zero) if zero else block

        return cls(read, len(array), array.shape[1], sample_rate, channel)

    @property
    def duration(self) -> float:
        return self.n_samples / self.sample_rate

    def length_at(self, rate: float) -> int:
        return math.ceil(self.n_samples * rate / self.sample_rate)

    def blocks(self, rate: float) -> Iterator[Floats]:
        """Yield the mono signal at ``rate``, in blocks of no fixed size."""
        if rate == self.sample_rate:
            yield from self._mono_blocks()
            return
        resampler = soxr.ResampleStream(self.sample_rate, rate, 1)
        for block in self._mono_blocks():
            yield resampler.resample_chunk(block)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    def samples(self, rate: float) -> Floats:
        """Return the whole mono signal at ``rate``."""
        return np.concatenate(list(self.blocks(rate)))

    def map_chunks(
        self, function: Callable[[int, Floats], Result], rate: float, step: int, margin: int
    ) -> list[Result]:
        """Call ``function`` with each ``start``, and the samples of that step and its margins.

        The last step is short. Beyond its ends the signal is zero.
        """
        count = math.ceil(self.length_at(rate) / step)
        return map_on_spare_cores(function, self._chunks(rate, step, margin), count)

    def _chunks(self, rate: float, step: int, margin: int) -> Iterator[tuple[int, Floats]]:
        total = self.length_at(rate)
        blocks = self.blocks(rate)
        held = np.zeros(margin, np.float32)
        for start in range(0, total, step):
            size = min(step, total - start) + 2 * margin
            parts = [held]
            while (missing := size - sum(map(len, parts))) > 0:
                block = next(blocks, None)
                parts.append(np.zeros(missing, np.float32) if block is None else block)
            if len(parts) > 1:
                held = np.concatenate(parts)
            yield start, held[:size]
            held = held[step:]

    def _mono_blocks(self) -> Iterator[Floats]:
        if self.channel is not None or self.n_channels == 1:
            return (np.ascontiguousarray(b[:, self.channel or 0]) for b in self._finite_blocks())
        weights = self._mixing_weights()
        return (block @ weights for block in self._finite_blocks())

    def _finite_blocks(self) -> Iterator[Floats]:
        for block in self.read():
            if not np.isfinite(block).all():
                raise ValueError(
                    f"{self.name} has samples that are NaN or infinite. Export it again, or "
                    "replace them with numpy.nan_to_num."
                )
            yield block

    def _mixing_weights(self) -> Floats:
        products = np.zeros((self.n_channels, self.n_channels))
        for block in self._finite_blocks():
            # Differences, so that a DC offset or rumble shared by the channels does not decide.
            slope = np.diff(block, axis=0)
            products += slope.T @ slope
        power = products.diagonal()
        loudest = power.argmax()
        inverted = products[loudest] < -0.5 * np.sqrt(power * power[loudest])
        return (np.where(inverted, -1, 1) / self.n_channels).astype(np.float32)
