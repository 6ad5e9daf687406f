"""The ``measure`` command: the features of every segment of a corpus of any size."""

from dataclasses import replace

from ..editing.selection import MEASURED
from ..editing.source import CorpusSource
from ..features.measurer import FeatureReader, chosen_groups, features_of, voice_needs
from ..features.sources import are_syllables
from ..features.speech import Listener
from ..io.tables.writing import table_name
from ..segments.speakers import SpeakerReferences, reference_columns
from .run import Run
from .runner import SegmentStream, write_segments


def run_measure(run: Run, source: CorpusSource, file_format: str, group_names: str | None) -> str:
    groups, name = chosen_groups(group_names), table_name("features", file_format)
    source.require_sound("measure")
    corpus, selection = source.corpus(run.output), source.selection()
    names = [feature.name for feature in features_of(groups)]
    # Tracks are large, and are kept only for a condition that is about them.
    keep_track = bool({*MEASURED, *reference_columns()} & set(selection.names) - set(names))
    reader = corpus.reader((), must_track=keep_track)
    options = replace(corpus.options, unit="syllable", tier=None, columns_from=())
    listener = Listener.of(corpus.recordings, options, voice_needs(groups))
    staging = run.claim("measure", [name], source.inputs(corpus))
    spans = [each.times for each in corpus.recordings if each.times is not None]
    given = source.unit == "syllable" if source.unit else are_syllables(corpus.recordings, spans)
    job = FeatureReader(reader, listener, groups, given and bool(spans))
    stream = SegmentStream(run, corpus, job, lambda: [SpeakerReferences()] * keep_track, names)
    write_segments(stream, staging / name, selection)
    summary = f"Wrote {len(names)} features of {selection.n_kept:,} segments to {run.output / name}"
    if source.unit is None and source.tier is None and not corpus.has_own_times:
        summary += (
            "\nThe segments are syllables. To get one row for each recording, add --unit file."
        )
    return summary
