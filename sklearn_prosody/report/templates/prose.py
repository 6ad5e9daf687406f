"""What is said of a ``templates`` run in words, on the screen and in the report."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from ..._utils.notices import counted, listing, plain_text
from ...editing.statuses import NO_REFERENCE, NO_TIMES
from ...plotting.style import own_name
from ...templates.run import TemplateRun
from ..prose import (
    CENTERS,
    STRETCHES,
    alignment,
    choice_sentences,
    choosing_script,
    describe_table,
    left_out,
    reading_script,
    tracking,
)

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
# A caution is given if the templates depend more on the speaker, as adjusted mutual information.
MAX_SPEAKER_SHARE = 0.25
# How well the labels agree when some speakers are left out of the fit, as adjusted Rand indices.
STABLE, FAIRLY_STABLE = 0.8, 0.6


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
            "No speakers were given, so only the contours' shapes count, and not their height. If "
            "you are looking for tones, say who speaks with --speaker folder, --speaker and a "
            "regular expression, or --metadata."
        )
    if (
        "speaker" in table
        and run.recipe.center == "contour"
        and table["speaker_f0"].isna().mean() >= 0.5
    ):
        yield (
            "Most speakers have under a second of voiced speech, which is too little to find their "
            "usual pitch. So only the contours' shapes count, and not their height."
        )
    elif run.recipe.center == "speaker" and (n_left := (table["status"] == NO_REFERENCE).sum()):
        yield (
            f"{counted(n_left, 'segment')} got no template, because the speaker is unnamed or says "
            "too little for their usual pitch to be found."
        )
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
            f"another label, and got that label's template. Check the label and the pitch of "
            f"{listing(places, 3)}."
        )
    if run.recipe.landmarks and (n_left := (table["status"] == NO_TIMES).sum()):
        yield f"{counted(n_left, 'segment')} got no template, for lack of a time or a landmark."
    is_detected = table["origin"] == "detected"
    if run.loaded.source.unit == "phrase":
        return
    if is_detected.all() and table["audio"].value_counts().median() == 1:
        yield (
            "Most recordings hold one syllable, and some may have been split or missed. If this "
            "is a word list, use --unit file."
        )
    elif is_detected.any() and not is_detected.all():
        names = [PurePath(path).name for path in table["audio"][is_detected].unique()]
        yield (
            f"No syllables or phones are marked for {listing(names, 3)}, so their syllables were "
            "detected in the sound. If they do have annotations, check that each file has the same "
            "name as its recording."
        )


def stability(run: TemplateRun) -> str:
    agreement, left_out = run.stability or (0, "")
    if agreement >= STABLE:
        return "The templates are stable."
    if agreement >= FAIRLY_STABLE:
        return f"The templates are fairly stable: with other {left_out}, their borders would move."
    return f"The templates are not stable: other {left_out} would give different templates."


def settings(run: TemplateRun) -> str:
    choices = run.recipe.choices().items()
    texts = {name: ",".join(v) if isinstance(v, list) else str(v) for name, v in choices}
    return " ".join(f"--{name} {shlex.quote(text)}" for name, text in texts.items())


def methods(run: TemplateRun) -> str:
    recipe, loaded = run.recipe, run.loaded
    sentences = [
        f"We analysed {describe_table(run.table)}.",
        *tracking(run.table, loaded.source.settings),
        *choice_sentences(loaded),
    ]
    centring = CENTERS[recipe.center].format(reference=recipe.reference)
    sentences.append(
        f"Each segment's {STRETCHES[recipe.gaps]} was resampled to {run.contours.shape[1]} points"
        f"{' in semitones' * (not run.is_scaled)}. {_contour_counts(run)} The contours were "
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
        sentences.append("The model was fitted before the corrections were applied.")
    sentences.append(
        f"Each template is the mean of its{' corrected' * bool(loaded.corrections)} contours."
    )
    return " ".join(sentences)


def _contour_counts(run: TemplateRun) -> str:
    if run.is_ok.all():
        return "Every segment gave a contour."
    others = [f"{count:,} {why}" for why, count in left_out(run.labelled["status"]).items()]
    made = f"A contour was made for {counted(run.is_ok.sum(), 'segment')}."
    return f"{made} Of the others, {', and '.join(others)}." if others else made


def script(run: TemplateRun) -> str:
    """Python that gives the same labels."""
    loaded, fitted = run.loaded, "segments"
    lines = reading_script(loaded)
    if loaded.corrections and not run.is_refitted:
        fitted = "uncorrected"
        lines += choosing_script(loaded, fitted, correct=False) or [f"{fitted} = segments"]
    lines += choosing_script(loaded)
    choices = run.recipe.choices() | {"random_state": run.seed}
    arguments = ", ".join(f"{name}={value!r}" for name, value in choices.items())
    lines.append(f"model = sp.make_template_pipeline(\n    {fitted}, {arguments}\n)")
    seeds = "" if run.recipe.seeds is None else f", {fitted}[{run.recipe.seeds!r}]"
    lines += [f"model.fit({fitted}{seeds})", "labelled = sp.label_segments(model, segments)"]
    return "\n".join(lines)


def template_names(run: TemplateRun) -> list[str]:
    """A seed that is only a number gets its column's name, or it would pass for the template's."""
    names = [plain_text(name) for name in run.templates["name"]]
    return [
        f"{run.recipe.seeds} {name}" if name.isdecimal() and own_name(name) is None else name
        for name in names
    ]
