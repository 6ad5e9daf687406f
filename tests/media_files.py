"""Compressed sound and video, made with PyAV."""

import io

import av
import numpy as np

# A file's name, its container and its codec.
MEDIA = {
    "aac.m4a": ("ipod", "aac"),
    "alac.m4a": ("ipod", "alac"),
    "aac.mp4": ("mp4", "aac"),
    "pcm.mov": ("mov", "pcm_s16le"),
    "aac.3gp": ("3gp", "aac"),
    "opus.webm": ("webm", "libopus"),
    "flac.mkv": ("matroska", "flac"),
    "opus.opus": ("opus", "libopus"),
    "opus.ogg": ("ogg", "libopus"),
    "flac.oga": ("ogg", "flac"),
    "wma.wma": ("asf", "wmav2"),
    "aac.aac": ("adts", "aac"),
    "ac3.ac3": ("ac3", "ac3"),
    "mp3.mp3": ("mp3", "libmp3lame"),
    "mp2.mp2": ("mp2", "mp2"),
    "mp3.avi": ("avi", "libmp3lame"),
}


class Pipe:
    """Takes bytes and cannot seek, so that no length can be filled in afterwards."""

    def __init__(self, file):
        self.write = file.write


def encode(
    samples, rate, container, codec, piped=False, video=False, tracks=1, gap=None, **options
):
    """The bytes of a file. ``gap`` is (sample number, seconds): there the clock jumps."""
    file = io.BytesIO()
    samples = np.asarray(samples, np.float32).reshape(len(samples), -1)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1", 16: "hexadecagonal"}[samples.shape[1]]
    with av.open(Pipe(file) if piped else file, "w", container, options=options) as output:
        streams = [output.add_stream(codec, rate, layout=layout) for _ in range(tracks)]
        for stream in streams:
            stream.codec_context.bit_rate = 64_000
            if codec == "libmp3lame":  # a variable rate, as from -q:a 4
                stream.codec_context.qscale = True
                stream.codec_context.options = {"global_quality": str(4 * 118)}
        if video:
            pictures = output.add_stream("mpeg4", 5, width=32, height=32)
            for _ in range(5 * len(samples) // rate + 10):  # it outlasts the sound
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                output.mux(pictures.encode(picture))
            output.mux(pictures.encode(None))
        for stream in streams:
            frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts = rate, 0
            for packet in stream.encode(frame) + stream.encode(None):
                if gap and packet.pts >= gap[0]:
                    packet.pts = packet.dts = packet.pts + round(gap[1] * rate)
                output.mux(packet)
    return file.getvalue()


REFUSALS = """
import resource, sys
import sklearn_prosody as sp
sp.find_syllables(["tone.wav"])  # loads the libraries, which reserve much address space
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 20,) * 2)
for call in sys.argv[1:]:
    try:
        eval(call)
        print("accepted")
    except ValueError as error:
        print(error)
"""
