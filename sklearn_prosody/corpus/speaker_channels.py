"""Recordings in which the annotated speakers have a channel each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints, Mask
from ..dsp.sound import Sound
from .units.hierarchy import Hierarchy
from .units.segmentation import Segment

STEP = 0.01  # seconds between the moments at which it is asked who speaks
MIN_OVERLAP, MIN_ALONE = 0.02, 0.1  # seconds
MIN_LEAD = 2.0  # how many times the power of any other channel a speaker's own has
# Correlations between channels that are one sound, and between those that share none.
SAME_SOUND, APART = 0.99, 0.2


def in_own_channel(
    segments: list[Segment] | None, hierarchy: Hierarchy, sound: Sound
) -> list[Segment] | None:
    """Refuse a mix of two voices, and keep only the speakers who are on the chosen channel."""
    if sound.n_channels == 1:
        return segments
    speaking = _speaking(segments or (), hierarchy, sound.duration)
    if len(speaking) < 2:
        return segments
    n_voices = np.sum(list(speaking.values()), axis=0)
    if sound.channel is None and (n_voices > 1).sum() * STEP <= MIN_OVERLAP:
        return segments
    measured = {segment.speaker for segment in segments or ()} & set(speaking)
    if sound.channel is not None and not measured:
        return segments
    powers, likeness = _channel_powers(sound, len(n_voices))
    if likeness >= SAME_SOUND:
        return segments
    if sound.channel is None:
        raise ValueError(
            f"In {sound.name}, {listing(speaking)} speak at once, and the channels differ, so "
            "their mix has nobody's pitch. Choose a channel with --channel 0 or "
            "pitch=SwipePitch(channel=0), or, for both, give as the source a table that lists the "
            "file twice, with 0 and 1 in a 'channel' column."
        )
    homes = _loudest_channels(speaking, n_voices, powers)
    rule = "who are louder on another channel"
    if not homes and likeness < APART and sound.n_channels == 2 and len(measured) > 1:
        homes = {name: 2 * place // len(speaking) for place, name in enumerate(speaking)}
        rule = (
            "whose tiers are not in that channel's half of the annotation. If the tiers are in "
            "another order, name one speaker's in tier or phone_tier"
        )
    others = {name for name in measured if name and homes.get(name, sound.channel) != sound.channel}
    if others:
        notify(
            f"Each speaker has a channel, so channel {sound.channel} gives no rows for the "
            f"speakers {rule}.",
            sound.name,
        )
    return segments and [segment for segment in segments if segment.speaker not in others]


def _speaking(
    segments: Sequence[Segment], hierarchy: Hierarchy, duration: float
) -> dict[str, Mask]:
    """For each named speaker, in the order of their tiers, the moments at which they speak."""
    spans: dict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for speaker, talk in hierarchy.talks.items():
        spans[speaker] += [stretch[:2] for stretch in talk.stretches]
    for segment in segments:
        if segment.has_times:
            spans[segment.speaker].append(segment[:2])
    speaking = {}
    for speaker in filter(None, spans):
        speaking[speaker] = np.zeros(int(duration / STEP) + 1, bool)
        for start, end in (np.clip(spans[speaker], 0, duration) / STEP).round().astype(int):
            speaking[speaker][start:end] = True
    return speaking


def _channel_powers(sound: Sound, n_moments: int) -> tuple[Floats, float]:
    """Each channel's power at each moment, and the least correlation with the loudest channel."""
    powers = np.zeros((n_moments + 1, sound.n_channels), np.float32)
    products, done = np.zeros((sound.n_channels, sound.n_channels)), 0
    for block in sound.read():
        block = block - block.mean(axis=0, dtype=float)
        moments = (np.arange(done, done + len(block)) / (sound.sample_rate * STEP)).astype(int)
        firsts = np.flatnonzero(np.diff(moments, prepend=-1))
        powers[moments[firsts].clip(max=n_moments)] += np.add.reduceat(block**2, firsts)
        products += block.T @ block
        done += len(block)
    total = products.diagonal()
    is_live = total > 1e-4 * total.max()  # a channel with no microphone adds nothing to a mix
    likeness = abs(products[total.argmax(), is_live]) / np.sqrt(total[is_live] * total.max())
    return powers[:-1], likeness.min(initial=1.0)


def _loudest_channels(
    speaking: Mapping[str, Mask], n_voices: Ints, powers: Floats
) -> dict[str, int]:
    """The channel of each speaker who has one; nothing, unless some differ."""
    homes = {}
    for speaker, moments in speaking.items():
        alone = moments & (n_voices == 1)
        if alone.sum() * STEP >= MIN_ALONE:
            power = powers[alone].sum(axis=0)
            if power.max() > MIN_LEAD * np.sort(power)[-2]:
                homes[speaker] = int(power.argmax())
    unheard = [s for s in speaking if (speaking[s] & (n_voices == 1)).sum() * STEP < MIN_ALONE]
    if len(speaking) == powers.shape[1] == 2 and len(homes) == len(unheard) == 1:
        # One who never speaks alone has the channel that the other leaves free.
        homes[unheard[0]] = 1 - min(homes.values())
    return homes if len(set(homes.values())) > 1 else {}
