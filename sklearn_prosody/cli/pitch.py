"""The ``pitch`` workflow: a file of F0 for each recording."""

from functools import partial
from pathlib import Path

from .._utils.checks import check_option
from .._utils.parallel import map_jobs
from ..corpus.listing import list_recordings
from ..corpus.paths import mirrored_names
from ..corpus.problems import Problem, problem_table, require_some_read
from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..io.pitch_files import write_pitch_table, write_pitch_tier
from ..io.table_output import write_table
from ..segments.tracking import track_audio
from .output import refuse_to_overwrite

FORMATS = {"csv": (".f0.csv", write_pitch_table), "pitchtier": (".PitchTier", write_pitch_tier)}


def run_pitch(
    source: Path, output: Path, file_format: str, settings: PitchSettings, n_jobs: int
) -> list[Problem]:
    check_option("format", file_format.lower(), FORMATS)
    suffix, write = FORMATS[file_format.lower()]
    paths = list_recordings(source)["audio"].unique().tolist()
    names = mirrored_names(paths, suffix)
    # Pitch files that lie beside the recordings may hold corrections made by hand.
    beside = [Path(path).with_suffix(suffix) for path in paths]
    refuse_to_overwrite(output, [*names, "problems.csv"], [source, *paths, *beside])
    problems = []
    results = map_jobs(partial(_try_tracking, settings), paths, n_jobs, "Tracking pitch")
    for result, path, name in zip(results, paths, names, strict=True):
        if isinstance(result, PitchTrack):
            write(result, output / name)
        else:
            problems.append(Problem(path, result, True))
    require_some_read(problems, len(paths))
    if problems or (output / "problems.csv").exists():
        write_table(problem_table(problems), output / "problems.csv")
    print(f"Wrote {len(paths) - len(problems):,} pitch files in {output}")
    return problems


def _try_tracking(settings: PitchSettings, path: str) -> PitchTrack | str:
    try:
        return track_audio(settings, None, path)
    except (ValueError, OSError) as error:
        return str(error)
