"""What a run says of its corpus: first what it found, and last what it left out."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .._utils.checks import listing
from ..corpus.corpus import Corpus
from ..corpus.problems import Failure, Problem, attempt
from ..io.audio import open_audio
from ..io.files import file_stamp

MAX_SHOWN = 5
# Opening every recording would delay a large run, so the length of the rest is estimated.
MAX_MEASURED = 100


def describe_audio(paths: Sequence[str]) -> str:
    paths = list(dict.fromkeys(paths))
    step = -(-len(paths) // MAX_MEASURED)
    measured = {path: attempt(lambda p: open_audio(p).duration, path) for path in paths[::step]}
    known = {path: found for path, found in measured.items() if not isinstance(found, Failure)}
    seconds = sum(known.values())
    if step > 1:
        sizes = {path: file_stamp(path)[0] for path in paths}
        seconds *= sum(sizes.values()) / max(1, sum(sizes[path] for path in known))
    length = f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"
    about = "about " * (step > 1)
    return f"Found {len(paths):,} recording{'s' * (len(paths) != 1)}, {about}{length} long."


def describe_corpus(corpus: Corpus) -> str:
    lines = [describe_audio([recording.audio for recording in corpus.recordings])]
    if "speaker" in corpus.rows:
        names = corpus.rows["speaker"].dropna().unique().tolist()
        lines.append(f"Speakers: {len(names):,} ({listing(names, 10)}).")
    else:
        lines.append("Speakers: none are named, unless by the tiers.")
    kinds = Counter(Path(path).suffix for each in corpus.recordings for path in each.companions)
    kinds.update(Path(path).suffix for path in corpus.shared_files)
    counts = ", ".join(f"{n:,} {suffix}" for suffix, n in kinds.most_common())
    lines.append(f"Annotations and pitch files: {counts or 'none'}.")
    if corpus.options.alphabet:
        lines.append(f"Phones: {corpus.options.alphabet}.")
    return "\n".join(lines)


def exit_status(problems: list[Problem], output: Path) -> int:
    """Tell of the files that failed or were not used; 1 if any failed."""
    failures = [problem for problem in problems if problem.is_failure]
    if n_others := len(problems) - len(failures):
        print(f"Files with no segments, or not used: {n_others}. See {output / 'problems.csv'}.")
    for problem in failures[:MAX_SHOWN]:
        print(f"Left out: {problem.cause}", file=sys.stderr)
    if failures:
        print(
            f"Files or rows left out: {len(failures)}. See {output / 'problems.csv'}.",
            file=sys.stderr,
        )
    return int(bool(failures))
