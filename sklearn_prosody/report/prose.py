"""What can be said of a run in words, on the screen and in the report."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

from .._utils.checks import counted, listing
from ..features.swipe_pitch import SwipePitch
from ..segments.table import UNTIMED, recording_numbers
from ..templates.labelling import NO_REFERENCE, NO_TIMES, OK, UNVOICED
from .template_run import TemplateRun

ORIGINS = {
    "table": "from the table",
    "tier": "from a tier",
    "phones": "built from phones",
    "pauses": "between annotated pauses",
    "detected": "detected in the sound",
    "file": "whole recordings",
    UNTIMED: "from a table with no times",
}
TRACKERS = {
    "robust": "a noise-robust variant of SWIPE′ (Camacho 2007)",
    "classic": "SWIPE′ (Camacho 2007)",
    "pysptk": "pysptk's SWIPE′ (Camacho 2007)",
}
STRETCHES = {"longest": "longest voiced stretch", "bridge": "F0, bridged across unvoiced gaps,"}
CENTERS = {
    "speaker": "relative to the speaker's {reference}",
    "recording": "relative to the recording's {reference}",
    "contour": "centred on their own mean",
    "none": "relative to 100 Hz",
}
ENCODERS = {
    "sda": "a stacked denoising autoencoder (after Obin and Belião 2018)",
    "dct": "the discrete cosine transform",
    "pca": "principal component analysis",
}
METHODS = {
    "kmeans": "k-means",
    "gmm": "a Gaussian mixture",
    "ward": "Ward's method",
    "tmm": "a mixture of t distributions, in which a template may have several variants",
    "complete": "complete linkage",
    "average": "average linkage",
}
# The share of the templates' entropy that knowing the speaker may remove before we say so.
MAX_SPEAKER_SHARE = 0.25
# As adjusted Rand indices.
STABLE, FAIRLY_STABLE = 0.8, 0.6


def segments(run: TemplateRun) -> str:
    return corpus(run.table)


def corpus(table: pd.DataFrame) -> str:
    origins = table["origin"].value_counts()
    kinds = [ORIGINS[o] if len(origins) == 1 else f"{n:,} {ORIGINS[o]}" for o, n in origins.items()]
    text = f"{len(table):,} segments ({', '.join(kinds)})"
    if "audio" in table or "recording" in table:
        text += f" in {counted(recording_numbers(table).max() + 1, 'recording')}"
    if "speaker" in table:
        text += f" by {counted(table['speaker'].nunique(), 'speaker')}"
    return text


def cautions(run: TemplateRun) -> Iterator[str]:
    """What may make this run's templates mean less than they seem to."""
    table = run.labelled
    if run.speaker_dependence > MAX_SPEAKER_SHARE:
        yield (
            f"These templates mostly separate speakers (adjusted mutual information "
            f"{run.speaker_dependence:.2f}), so they may say more about voices than about prosody."
        )
    if run.stability and run.stability[0] < FAIRLY_STABLE:
        yield stability(run)
    if "speaker" not in table and run.recipe.center == "contour":
        yield (
            "No speakers were given, so only the contours' shapes count, not their height. For "
            "tones, say who speaks: --speaker folder, a regular expression, or --metadata."
        )
    if (
        "speaker" in table
        and run.recipe.center == "contour"
        and table["speaker_f0"].isna().mean() >= 0.5
    ):
        yield (
            "Most speakers have under a second of voiced speech, which gives no usual pitch. So "
            "only the contours' shapes count, not their height."
        )
    elif run.recipe.center == "speaker" and (n_left := (table["status"] == NO_REFERENCE).sum()):
        yield f"{counted(n_left, 'segment')} got no template, as the speaker has no usual pitch."
    if (
        run.seeds is not None
        and (moved := (run.seeds >= 0) & (run.seeds != run.output.labels)).any()
    ):
        rows = table[run.is_ok][moved]
        names = rows["recording"] if "recording" in rows else "row " + (rows.index + 2).astype(str)
        places = [
            f"{name} at {start:.2f} s" for name, start in zip(names, rows["start"], strict=True)
        ]
        yield (
            f"{counted(len(rows), 'seed')} of {(run.seeds >= 0).sum():,} lay among the contours of "
            f"another label, and got that one. Check the label and pitch of {listing(places, 3)}."
        )
    if run.recipe.landmarks and (n_left := (table["status"] == NO_TIMES).sum()):
        yield f"{counted(n_left, 'segment')} got no template, for lack of a time or a landmark."
    is_detected = table["origin"] == "detected"
    if run.source.unit == "phrase":
        return
    if is_detected.all() and table["audio"].value_counts().median() == 1:
        yield (
            "Most recordings hold one syllable, and some may have been split or missed. If this "
            "is a word list, use --unit file."
        )
    elif is_detected.any() and not is_detected.all():
        names = [PurePath(path).name for path in table["audio"][is_detected].unique()]
        yield (
            f"No syllables or phones are marked for {listing(names, 3)}, so theirs were detected "
            "in the sound. An annotation must have its recording's name."
        )


def stability(run: TemplateRun) -> str:
    agreement, left_out = run.stability or (0, "")
    if agreement >= STABLE:
        return "The templates are stable."
    if agreement >= FAIRLY_STABLE:
        return "The templates are fairly stable, and their borders move."
    return f"The templates are not stable: other {left_out} would give others."


def settings(run: TemplateRun) -> str:
    choices = run.recipe.choices().items()
    texts = {name: ",".join(v) if isinstance(v, list) else str(v) for name, v in choices}
    return " ".join(f"--{name} {shlex.quote(text)}" for name, text in texts.items())


def tracking(table: pd.DataFrame, pitch: SwipePitch) -> list[str]:
    """The sentences on where the F0 came from."""
    is_ours = [track.settings is not None for track in set(table["pitch"].dropna())]
    sentences = []
    if any(is_ours):
        sentences.append(
            f"F0 was tracked every {pitch.hop * 1000:g} ms between {pitch.fmin:g} and "
            f"{pitch.fmax:g} Hz with {TRACKERS[pitch.method]}."
        )
    if not all(is_ours):
        sentences.append(f"F0 was measured beforehand{' for some recordings' * any(is_ours)}.")
    return sentences


def alignment(landmarks: list[str] | None, scale: str) -> list[str]:
    """The sentences on landmarks, and on the speakers' ranges."""
    sentences = []
    if landmarks:
        sentences.append(
            f"Time was warped piecewise linearly, so that {listing(landmarks)} fell at the same "
            "place in every contour."
        )
    if scale != "none":
        sentences.append(
            "Each speaker's range (5th to 95th percentile) was scaled to the mean one."
        )
    return sentences


def methods(run: TemplateRun) -> str:
    recipe, loaded = run.recipe, run.loaded
    sentences = [
        f"We analysed {segments(run)}.",
        *tracking(run.table, run.pitch),
        *loaded.methods(),
    ]
    are_some_left_out = not run.labelled["status"].isin([OK, UNVOICED]).all()
    centring = CENTERS[recipe.center].format(reference=recipe.reference)
    sentences.append(
        f"Each segment's {STRETCHES[recipe.gaps]} was resampled to {run.contours.shape[1]} points"
        f"{' in semitones' * (not run.is_scaled)}; {run.is_ok.sum():,} segments had more "
        f"than 25 ms of voicing{' and were kept' * are_some_left_out}. Contours were "
        f"{centring}."
    )
    sentences += alignment(recipe.landmarks, recipe.scale)
    if recipe.encoder in ENCODERS:
        sentences.append(f"They were reduced to five numbers by {ENCODERS[recipe.encoder]}.")
    method = "a self-organising map" if recipe.encoder == "som" else METHODS[recipe.method]
    if run.seeds is not None:
        n_seeds = counted((run.seeds >= 0).sum(), "labelled contour")
        method = f"a mixture of t distributions that was anchored by {n_seeds}"
    if trim := getattr(run.parts.last, "trim", 0):
        method += f", fitted without the {trim:.0%} that lay furthest from the mean"
    sentences.append(f"They were grouped into {recipe.k} templates by {method}.")
    if loaded.corrections and not run.is_refitted:
        sentences.append("That model was fitted before the corrections.")
    sentences.append(
        f"Each template is the mean of its{' corrected' * bool(loaded.corrections)} contours."
    )
    return " ".join(sentences)


def script(run: TemplateRun) -> str:
    """Python that gives the same labels."""
    loaded, fitted = run.loaded, "segments"
    lines = loaded.reading_script()
    if loaded.corrections and not run.is_refitted:
        fitted = "uncorrected"
        lines += loaded.choosing_script(fitted, correct=False) or [f"{fitted} = segments"]
    lines += loaded.choosing_script()
    choices = run.recipe.choices() | {"random_state": run.seed}
    arguments = ", ".join(f"{name}={value!r}" for name, value in choices.items())
    lines.append(f"model = sp.make_template_pipeline(\n    {fitted}, {arguments}\n)")
    seeds = "" if run.recipe.seeds is None else f", {fitted}[{run.recipe.seeds!r}]"
    lines += [f"model.fit({fitted}{seeds})", "labelled = sp.label_segments(model, segments)"]
    return "\n".join(lines)
