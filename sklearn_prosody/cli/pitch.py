"""The ``pitch`` command: a file of F0 for each recording."""

from dataclasses import dataclass, replace
from pathlib import Path

from .._utils.checks import check_option
from ..corpus.listing import list_recordings
from ..corpus.paths import recording_names
from ..corpus.problems import Problem, warned_of
from ..corpus.recording import Recording
from ..corpus.unused import unused_files
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack
from ..io.audio import open_audio
from ..io.pitch_files import write_pitch_table, write_pitch_tier
from ..io.text import decoding
from ..segments.channels import using_channel
from ..segments.table import recordings_to_read
from .messages import describe_audio
from .output import output_folder
from .runner import Runner

FORMATS = {"csv": (".f0.csv", write_pitch_table), "pitchtier": (".PitchTier", write_pitch_tier)}
WORK_FOLDER = ".pitch-work"


@dataclass(frozen=True)
class PitchJob:
    settings: PitchSettings

    def __call__(self, recording: Recording) -> PitchTrack:
        with using_channel(recording.channel, self.settings.channel) as channel:
            sound = open_audio(recording.audio, channel=channel)
        return track_sound(sound, replace(self.settings, channel=channel))[0]


def run_pitch(
    source: Path,
    output: Path,
    file_format: str,
    settings: PitchSettings,
    n_jobs: int,
    encoding: str | None,
    overwrite: bool,
) -> list[Problem]:
    check_option("format", file_format.lower(), FORMATS)
    suffix, write = FORMATS[file_format.lower()]
    with decoding(encoding):
        found = list_recordings(source)
    paths, channels, _ = zip(*recordings_to_read(found.rows), strict=True)
    problems = warned_of(found.problems + unused_files(found.others, paths, output))
    names = [name + suffix for name in recording_names(paths, channels)]
    recordings = [
        Recording(path, [], None, channel) for path, channel in zip(paths, channels, strict=True)
    ]
    inputs = [source, *paths]
    with output_folder(output, "pitch", [*names, "problems.csv"], inputs, overwrite) as folder:
        print(describe_audio(paths))
        work = output / WORK_FOLDER
        runner = Runner(PitchJob(settings), recordings, work, n_jobs=n_jobs, title="Tracking pitch")
        for batch, results in runner.run():
            with folder.staged() as staging:
                for number, result in zip(batch.numbers, results, strict=True):
                    if isinstance(result, PitchTrack):
                        write(result, staging / names[number])
        if (problems := runner.problems + problems) or (output / "problems.csv").exists():
            with folder.staged() as staging:
                folder.write_problems(problems, staging)
        runner.discard()
    print(f"Wrote {len(paths) - len(runner.problems):,} pitch files in {output}")
    return problems
