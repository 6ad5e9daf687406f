"""The ``pitch`` command: a file of F0 for each recording."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from .._utils.checks import check_option
from ..corpus.listing import list_recordings
from ..corpus.paths import recording_names
from ..corpus.problems import Problem, problem_table
from ..corpus.recording import Recording
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack
from ..io.audio import open_audio
from ..io.pitch_files import write_pitch_table, write_pitch_tier
from ..io.table_output import write_table
from .output import refuse_to_overwrite
from .runner import Runner

FORMATS = {"csv": (".f0.csv", write_pitch_table), "pitchtier": (".PitchTier", write_pitch_tier)}
WORK_FOLDER = ".pitch-work"


@dataclass(frozen=True)
class PitchJob:
    settings: PitchSettings

    def __call__(self, recording: Recording) -> PitchTrack:
        sound = open_audio(recording.audio, channel=self.settings.channel)
        return track_sound(sound, self.settings)[0]


def run_pitch(
    source: Path, output: Path, file_format: str, settings: PitchSettings, n_jobs: int
) -> list[Problem]:
    check_option("format", file_format.lower(), FORMATS)
    suffix, write = FORMATS[file_format.lower()]
    paths = list_recordings(source)["audio"].unique().tolist()
    names = [name + suffix for name in recording_names(paths)]
    # Pitch files that lie beside the recordings may hold corrections made by hand.
    beside = (Path(path).with_suffix(suffix) for path in paths)
    refuse_to_overwrite(output, [*names, "problems.csv"], chain([source], paths, beside))
    recordings = [Recording(path, [], None) for path in paths]
    runner = Runner(
        PitchJob(settings), recordings, output / WORK_FOLDER, n_jobs=n_jobs, title="Tracking pitch"
    )
    for batch, results in runner.run():
        for number, result in zip(batch.numbers, results, strict=True):
            if isinstance(result, PitchTrack):
                write(result, output / names[number])
    if runner.problems or (output / "problems.csv").exists():
        write_table(problem_table(runner.problems), output / "problems.csv")
    runner.discard()
    print(f"Wrote {len(paths) - len(runner.problems):,} pitch files in {output}")
    return runner.problems
