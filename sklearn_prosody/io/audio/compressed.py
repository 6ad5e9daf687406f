"""Reading compressed sound, and the sound of a video, with FFmpeg through PyAV."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..._utils.types import Floats
from ...dsp.sound import Sound, check_duration
from .containers import MAX_PARTS, FilePart, is_mp3, mp3_promise, promised_size, split_parts

COMPRESSED_SUFFIXES = frozenset(
    ".mp3 .mp2 .mpga .opus .spx .m4a .m4b .m4r .aac .adts .wma .amr .awb .3ga .ac3 .eac3 .weba "
    ".mka .mp4 .m4v .mov .qta .3gp .3gpp .3g2 .webm .mkv .wmv .asf .avi .ogv".split()
)
# None of these names other files or addresses, as a playlist does. FLV and MPEG streams are left
# out because a track may begin in the middle of one, which PyAV does not handle.
_FORMATS = "mov,matroska,asf,avi,ogg,mp3,aac,ac3,eac3,amr,flac,wav"
_GUESSED_LENGTHS = ("mp3", "aac", "ac3", "eac3", "amr")  # from the first frames' bit rate
_LARGEST_MP3_FRAME = 2881  # bytes; a larger packet has junk before its frame
_BLOCK_SAMPLES = 1 << 16
_LEAST_GAP = 0.1  # seconds; smaller jumps in a file's clock are rounding and jitter
_LEAST_LEAD = 0.01  # seconds; a sound that starts sooner after its picture starts with it
_RUN_UP = 1.0  # seconds that a decoder needs to settle after a seek


def open_bytes(source: str | bytes) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")


def cut_short(name: str, how: str) -> ValueError:
    return ValueError(f"{name} is truncated or damaged: {how}. Copy or export it again.")


class CompressedFile:
    """A path, or a file's contents. Its rate and channels are those of its first frame."""

    def __init__(self, source: str | bytes, name: str) -> None:
        self.source, self.name = source, name
        self.lead = 0.0  # by which the sound starts after the picture; known from the first frame

    def sound(self, channel: int | None) -> Sound:
        """The samples are counted, since a length in a header may be a guess, or absent."""
        with closing(self._frames()) as frames:
            first = self._first(frames)
            # The count goes on from the first frame, so that a short file is opened only once.
            unread = [chain([first], frames)]

            def read() -> Iterator[Floats]:
                return self._blocks(unread.pop() if unread else self._frames(), first)

            n_channels = first.layout.nb_channels
            sound = Sound.from_stream(read, n_channels, first.sample_rate, channel, self.name)
            return replace(sound, lead=self.lead)

    def excerpt(self, start: float, end: float, channel: int | None) -> Sound:
        with closing(self._frames(start - _RUN_UP)) as frames:
            first = self._first(frames)
            begin, stop = (max(round(time * first.sample_rate), 0) for time in (start, end))
            at, pieces = 0, []
            for block in self._blocks(chain([first], frames), first):
                pieces.append(block[max(begin - at, 0) : stop - at].copy())
                if (at := at + len(block)) >= stop:
                    break
        length, n_channels = sum(map(len, pieces)), first.layout.nb_channels
        samples = np.concatenate(pieces)
        return Sound(lambda: [samples], length, n_channels, first.sample_rate, channel, self.name)

    def _first(self, frames: Iterator[Any]) -> Any:
        if (first := next(frames, None)) is None:
            raise ValueError(f"{self.name} is empty: it has no samples.")
        return first

    def _blocks(self, frames: Iterator[Any], like: Any) -> Iterator[Floats]:
        """Convert frames, which in joined files and broadcasts may change in kind on the way."""
        import av

        n_channels = like.layout.nb_channels
        try:
            for kind, run in groupby(chain([self.lead], frames), _kind):
                if kind is None:
                    silence = np.zeros((_BLOCK_SAMPLES, n_channels), np.float32)
                    length = round(sum(run) * like.sample_rate)
                    yield from (silence[: length - at] for at in range(0, length, len(silence)))
                    continue
                resampler = av.AudioResampler("flt", like.layout, like.sample_rate)
                for batch in chain(_batches(run), [None]):
                    for frame in resampler.resample(batch):
                        yield np.asarray(frame.to_ndarray(), np.float32).reshape(-1, n_channels)
        except av.FFmpegError as error:
            raise cut_short(self.name, "its sound cannot be converted") from error

    def _frames(self, skip: float = 0) -> Generator[Any, None, None]:
        """Yield decoded frames and, as a float, the seconds of each stretch that has none.

        Such a stretch is a gap in the recording, or what is passed over before ``skip`` seconds.
        """
        import av

        with open_bytes(self.source) as file:
            parts = split_parts(file)
            if len(parts) > MAX_PARTS:
                raise ValueError(
                    f"{self.name} is joined from over {MAX_PARTS:,} files. Convert it to FLAC."
                )
            for part in parts:
                if (promised := promised_size(part)) > part.size:
                    how = f"its header promises {promised} bytes, and it holds {part.size}"
                    raise cut_short(self.name, how)
                try:
                    with self._open(part) as container:
                        yield from self._timed(container, part, skip if len(parts) == 1 else 0)
                except av.FFmpegError as error:
                    raise cut_short(self.name, str(error.strerror).lower()) from error

    def _open(self, part: FilePart) -> Any:
        import av

        options = {
            "format_whitelist": _FORMATS,
            "protocol_whitelist": "none",
            "codec_whitelist": _sound_decoders(),  # or opening a video would decode pictures
        }
        # Before version 19, a tag that is not Unicode is an error. macOS 13 has no later version.
        is_old = int(av.__version__.partition(".")[0]) < 19
        lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_old else {}
        try:
            return av.open(
                part,
                "r",
                format="mp3" if is_mp3(part) else None,
                container_options=options,
                **lenient,
            )
        except av.FFmpegError as error:
            raise ValueError(
                f"{self.name} cannot be read as audio: it is damaged or unfinished, or its format "
                "is not one that is read. Copy it again, or convert it to WAV or FLAC."
            ) from error

    def _timed(self, container: Any, part: FilePart, skip: float) -> Iterator[Any]:
        stream = self._track(container)
        if container.format.name not in _GUESSED_LENGTHS:
            check_duration(self.name, (container.duration or 0) / 1e6)
        # A timestamp counts from anywhere, so the clock starts at the first sample.
        tick, due, seconds, drift = float(stream.time_base or 0), None, 0.0, 0.0
        frames = self._decoded(container, stream, mp3_promise(part))
        while (frame := next(frames, None)) is not None:
            if frame.pts is not None:
                time = frame.pts * tick
                if due is None and not part.start:
                    self.lead = _lead(container, time)
                    check_duration(self.name, self.lead)
                due = time if due is None else due
                # A clock that creeps ahead of the samples leaves no gap; one that jumps does.
                if (gap := time - due - drift) > _LEAST_GAP:
                    check_duration(self.name, seconds := seconds + gap)
                    due += gap
                    yield gap
                drift = max(time - due, 0)
            if frame.sample_rate <= 0:
                raise cut_short(self.name, "its sound has no sample rate")
            yield frame
            if due is not None:
                due += frame.samples / frame.sample_rate
                if skip > 2 * _RUN_UP and tick:
                    container.seek(round((due + max(skip - self.lead, 0)) / tick), stream=stream)
                    frames, skip = self._decoded(container, stream, (0, 0)), 0

    def _decoded(self, container: Any, stream: Any, promise: tuple[int, int]) -> Iterator[Any]:
        import av

        if container.format.name != "mp3":
            frames = container.decode(stream)
            is_padded = (
                container.format.name.startswith("mov") and stream.codec_context.name == "aac"
            )
            yield from _without_padding(frames, stream) if is_padded else frames
            return
        n_frames, size, has_failed = 0, 0, False
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                has_failed = True
                continue
            # Tags and padding may follow the last frame. Anywhere else, sound would be lost.
            if has_failed and frames:
                raise cut_short(self.name, "some of its frames cannot be decoded")
            if packet.size <= _LARGEST_MP3_FRAME:
                n_frames, size = n_frames + 1, size + packet.size
            yield from frames
        # Either count may be wrong in a whole file. Both include the header's own frame.
        has_all_bytes = promise[1] and size + 3 * size / max(n_frames, 1) + 417 >= promise[1]
        if n_frames + 2 < promise[0] < 0xFFFFFFFF and not has_all_bytes:
            how = f"its header promises {promise[0]} frames, and it holds {n_frames - 1}"
            raise cut_short(self.name, how)

    def _track(self, container: Any) -> Any:
        from av.stream import Disposition

        if not container.streams.audio:
            raise ValueError(
                f"{self.name} has no sound track. Export it again with its sound, or remove it."
            )
        tracks = [track for track in container.streams.audio if track.codec_context is not None]
        if not tracks:
            raise ValueError(
                f"{self.name} cannot be read as audio: its codec is unknown, or it is protected "
                "against copying. Convert it to WAV or FLAC."
            )
        played = [track for track in tracks if track.disposition & Disposition.default] or tracks
        if len(played) > 1:
            raise ValueError(
                f"{self.name} has {len(played)} sound tracks, and does not say which to play. "
                "Export the one that you want as a file of its own."
            )
        return played[0]


def _lead(container: Any, first_sample: float) -> float:
    """Times count from a video's first picture, as they do in a player and in ELAN."""
    from av.stream import Disposition

    starts = [
        float(track.start_time * track.time_base)
        for track in container.streams.video
        if track.start_time is not None and not track.disposition & Disposition.attached_pic
    ]
    lead = first_sample - min(starts, default=first_sample)
    return lead if lead > _LEAST_LEAD else 0.0


def _kind(frame: Any) -> tuple[str, str, int] | None:
    if isinstance(frame, float):
        return None
    return frame.format.name, frame.layout.name, frame.sample_rate


def _without_padding(frames: Iterator[Any], stream: Any) -> Iterator[Any]:
    """AAC fills its last frame up. An MP4 says where the sound ends, but FFmpeg goes on."""
    import av

    if (last := next(frames, None)) is None:
        return
    for frame in frames:
        yield last
        last = frame
    if last.pts is not None and stream.duration:
        ticks = (stream.start_time or 0) + stream.duration - last.pts
        if 0 < (length := round(ticks * stream.time_base * last.sample_rate)) < last.samples:
            queue, last.pts = av.AudioFifo(), None
            queue.write(last)
            last = queue.read(length)
    yield last


def _batches(frames: Iterator[Any]) -> Iterator[Any]:
    """Frames are so short that to convert each would cost more than to decode it."""
    import av

    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # the queue refuses timestamps that are rounded
        queue.write(frame)
        if queue.samples >= _BLOCK_SAMPLES:
            yield queue.read()
    if queue.samples:
        yield queue.read()


@cache
def _sound_decoders() -> str:
    import av
    from av.codec.codec import UnknownCodecError

    names = []
    for name in av.codecs_available:
        try:
            codec = av.Codec(name)
        except UnknownCodecError:  # it only encodes
            continue
        names += [codec.name] * (codec.type == "audio")
    return ",".join(names)
