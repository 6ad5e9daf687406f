"""``review.html``: the tokens that most need a listener, and a way to correct them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from sklearn.metrics.pairwise import euclidean_distances

from ..._utils.arrays import object_array
from ..._utils.notices import listing, plain_text
from ..._utils.types import Floats, Ints, Mask
from ...corpus.f0.columns import RECORDING_NAMES
from ...dsp.track import FROM_HZ
from ...editing.correction_file import (
    COLUMNS,
    FIXED_COLUMNS,
    KEEP,
    KEY_COLUMNS,
    Correction,
    digest,
    token_keys,
)
from ...editing.corrections import CORRECTED
from ...plotting.style import colour, shortened
from ...segments.table import PITCH, UNSET, UNTIMED, row_channels
from ...templates.labelling import label_tracked, template_numbers
from ...templates.run import TemplateRun
from ...transformers.describe import doubt_time
from ...transformers.inputs import fill_rows
from ..examples import RATE, clip_around, compact_excerpt
from ..prose import DOUBTS
from ..rendering import MAX_TEXT, write_page

# With these limits thirty tokens fit, however long they are, and the page stays under 20 MB.
MAX_TOKENS, DATA_BYTES, CORRECTION_BYTES = 600, 19_000_000, 3_000_000
MAX_SECONDS, MAX_FRAMES = 20.0, 2_000
MAX_COLUMNS, MAX_LEVELS, MAX_NAME = 8, 200, 80
# As adjusted mutual information. Templates that follow a column less often disagree by chance.
MIN_DEPENDENCE = 0.25
CONTEXT = 0.25  # seconds on each side of a token

BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class TokenList:
    """A list on the page: its rows in the whole run, in order, and its share of the page."""

    title: str
    rows: Ints
    weight: float
    column: str | None = None  # whose labels the templates disagree with


def margins(contours: Floats, templates: Floats, labels: Ints) -> Floats:
    """How much nearer each contour is to its own template than to any other.

    It is 1 on the template, 0 halfway to another, and below 0 where another is nearer.
    """
    found, rows = np.full(len(labels), np.nan), np.flatnonzero(labels >= 0)
    for first in range(0, len(rows), BLOCK_ROWS):
        block = rows[first : first + BLOCK_ROWS]
        distances = euclidean_distances(contours[block], templates)
        places = np.arange(len(block)), labels[block]
        own, distances[places] = distances[places], np.inf
        other = distances.min(axis=1)
        found[block] = 2 * (1 - own / np.maximum(own + other, 1e-12)) - 1
    return found


def label_texts(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    return pd.Series(object_array([*map(plain_text, values), ""])[codes], column.index, object)


def disagreeing(labels: pd.Series, labelled: pd.DataFrame, is_seeds: bool) -> Mask:
    """Mark the tokens whose label and template do not usually go together.

    They do if either is the commonest among the other's tokens. So a label may have two templates,
    and a template two labels. Templates from seeds have their labels' names.
    """
    pairs = pd.DataFrame({"label": label_texts(labels), "template": labelled["template"]})
    is_known = (pairs["label"] != "") & (pairs["template"] >= 0)
    if is_seeds:
        return (is_known & (pairs["label"] != labelled["template_name"])).to_numpy()
    pairs["count"] = is_known.groupby([pairs["label"], pairs["template"]]).transform("sum")
    most = [pairs.groupby(name)["count"].transform("max") for name in ("label", "template")]
    return (is_known & (pairs["count"] < most[0]) & (pairs["count"] < most[1])).to_numpy()


def make_views(
    labelled: pd.DataFrame, margin: Floats, clashes: dict[str, Mask], chosen: str | None
) -> list[TokenList]:
    """The first has every token. Of the ``clashes``, the ``chosen`` column gets most room."""
    confidence = labelled["confidence"].to_numpy() if "confidence" in labelled else margin
    order = np.lexsort([margin, confidence])  # NaN, for no contour, comes last
    has_contour = (labelled["template"] >= 0).to_numpy()
    furthest = np.argsort(-labelled["distance"].to_numpy(), kind="stable")[: has_contour.sum()]
    views = [TokenList("All, least certain first", order, 1)]
    for name, mask in clashes.items():
        weight = 1 if name == chosen else 0.05
        views.append(TokenList(f"Template disagrees with {name}", order[mask[order]], weight, name))
    return [
        *views,
        TokenList("Doubtful pitch", furthest[labelled["doubtful"].to_numpy()[furthest]], 0.5),
        TokenList("Furthest from their template", furthest, 0.25),
        TokenList("No contour", np.flatnonzero(~has_contour), 0.05),
    ]


def by_need(views: list[TokenList], actions: np.ndarray) -> Ints:
    """Every row, taking from the heads of the views in turn.

    Rows that already have ``actions`` come last, but for a share that shows what was corrected.
    """
    turns = np.full(len(actions), np.inf)
    queues = [(view.rows[actions[view.rows] == ""], view.weight) for view in views]
    for rows, weight in [*queues, (np.flatnonzero((actions != "") & (actions != KEEP)), 0.25)]:
        turns[rows] = np.minimum(turns[rows], np.arange(1, len(rows) + 1) / weight)
    return np.argsort(turns, kind="stable")


def check_review_column(name: str | None, table: pd.DataFrame) -> None:
    offered = [column for column in table if column not in FIXED_COLUMNS]
    if name is not None and name not in offered:
        raise ValueError(
            f"--review-by names {name!r}, which is no column of labels. These are: "
            f"{listing(offered, 40)}. For a tier, add --columns-from {name}."
        )


def write_review(run: TemplateRun, folder: Path, column: str | None, has_sound: bool) -> None:
    review = _ReviewContents(run, column, has_sound)
    applied = review.applied()
    is_carried = len(htmlsafe_json_dumps(applied)) <= CORRECTION_BYTES
    source, fixes, numbers = run.loaded.source, run.loaded.corrections, template_numbers(run.model)
    identity = str(source.path.resolve()), source.segmentation().kind(), source.settings.channel
    data: dict[str, Any] = {
        "corpus": digest(identity),
        "header": (*COLUMNS, "note"),
        "isSelection": not run.loaded.is_selected.all(),
        "rate": RATE,
        "doubts": DOUBTS,
        "isScaled": run.is_scaled,
        "isCentredOnItself": run.recipe.center == "contour",
        "templates": [
            _template(k, name, points, numbers)
            for k, (name, points) in enumerate(
                zip(run.templates["name"], review.templates, strict=True)
            )
        ],
        "columns": [
            {"name": name, "values": _levels(texts)} for name, texts in review.labels.items()
        ],
        "templateNumbers": [pair for pair in numbers.items() if len(pair[0]) <= MAX_TEXT],
        "applied": applied if is_carried else [],
    }
    if fixes and is_carried:  # what places this run in the page's log; times are in milliseconds
        edited = max(Path(file).stat().st_mtime_ns // 10**6 for file in fixes.sources)
        data["run"] = {"name": digest((edited, applied)), "saved": fixes.saved, "edited": edited}
    rows, tokens = review.tokens(DATA_BYTES - len(htmlsafe_json_dumps(data)))
    places = np.full(len(run.table), -1)
    places[rows] = np.arange(len(rows))
    data["tokens"] = tokens
    data["views"] = [_view(view, places) for view in review.views if len(view.rows) or view.column]
    write_page(
        "review/page.html",
        folder / "review.html",
        data=data,
        title=source.title(),
        n_shown=len(tokens),
        n_tokens=len(run.table),
        is_carried=is_carried,
        has_confidence="confidence" in run.labelled,
        is_scaled=run.is_scaled,
        has_sound=any("sound" in token for token in tokens),
        can_hum=has_sound and not run.is_scaled,
        axis_label=run.parts.axis_label(),
        other_columns=review.other_columns,
    )


class _ReviewContents:
    """Tokens have their corrected pitch, and the labels that they had before any correction."""

    def __init__(self, run: TemplateRun, column: str | None, has_sound: bool) -> None:
        self.run, self.templates, self.has_sound = run, run.parts.templates(), has_sound
        self.table, self.labelled, self.contours = run.table, run.labelled, run.contours
        self.actions = np.full(len(run.table), "", object)
        if run.loaded.corrections:
            self.actions = run.table[CORRECTED].to_numpy(object)
            as_read = run.loaded.as_read[run.loaded.is_selected].reset_index(drop=True)
            self.table = as_read.assign(pitch=run.table[PITCH])
            self.labelled = label_tracked(run.model, self.table)
            is_ok = (self.labelled["template"] >= 0).to_numpy()
            self.contours = fill_rows(run.parts.apply(self.table[is_ok], True).contours, is_ok)
        names = self._label_columns(column)
        self.labels = {name: label_texts(self.table[name]) for name in names[:MAX_COLUMNS]}
        self.other_columns = names[MAX_COLUMNS:]
        clashes = {
            name: disagreeing(texts, self.labelled, name == run.recipe.seeds)
            for name, texts in self.labels.items()
        }
        self.margins = margins(self.contours, self.templates, self.labelled["template"].to_numpy())
        followed = (
            name
            for name in names[:1]
            if name in run.labelled and run.dependence(name) > MIN_DEPENDENCE
        )
        chosen = column or run.recipe.seeds or next(followed, None)
        self.views = make_views(self.labelled, self.margins, clashes, chosen)

    def _label_columns(self, chosen: str | None) -> list[str]:
        """The chosen one, the seeds, and then those that the templates follow most closely."""
        run = self.run
        few = sorted(
            (n for n in run.groupings if n not in RECORDING_NAMES), key=run.dependence, reverse=True
        )
        # Labelling renames a user's column that has the name of one of its own.
        few = [name if name in self.table else name.removesuffix("_input") for name in few]
        names = dict.fromkeys(filter(None, [chosen, run.recipe.seeds, *few]))
        return [
            n for n in names if n in self.table and n not in FIXED_COLUMNS and len(n) <= MAX_TEXT
        ]

    def tokens(self, n_bytes: int) -> tuple[Ints, list[dict[str, Any]]]:
        """As many as fit into ``n_bytes``, with their rows."""
        rows, tokens, size = by_need(self.views, self.actions)[:MAX_TOKENS], [], 0
        for token in self._tokens(rows):
            if (size := size + len(htmlsafe_json_dumps(token))) > n_bytes:
                break
            tokens.append(token)
        return rows[: len(tokens)], tokens

    def _tokens(self, rows: Ints) -> Iterator[dict[str, Any]]:
        table, labelled = self.table.iloc[rows], self.labelled.iloc[rows]
        times, zeros, units = self._frames_of_contours(rows)
        keys = _keys(self.run.loaded.as_read, np.flatnonzero(self.run.loaded.is_selected)[rows])
        parts = keys, table.to_dict("records"), labelled.to_dict("records")
        channels = row_channels(table).tolist()
        for i, (row, key, segment, result) in enumerate(zip(rows, *parts, strict=True)):
            name = next((segment[n] for n in ("recording", "audio") if n in segment), None)
            token = {
                **key,
                "name": shortened(f"Contour {row + 1}" if name is None else name, MAX_NAME),
                "about": {
                    n: shortened(segment[n], MAX_NAME)
                    for n in ("label", "word", "speaker")
                    if pd.notna(segment.get(n))
                },
                "labels": [shortened(texts[row], MAX_TEXT) for texts in self.labels.values()],
                "isTimed": segment["origin"] != UNTIMED,
                "hasTimes": not np.isnan(segment["start"] + segment["end"]),
                "isWhole": segment["origin"] == "file",
                **{n: result[n] for n in ("status", "template", "doubt")},
            }
            if result["template"] >= 0:
                token |= {n: round(result[n], 3) for n in ("distance", "confidence") if n in result}
                token |= {
                    "margin": round(self.margins[row], 3),
                    "contour": _rounded(self.contours[row], 2),
                    "times": _rounded(times[i], 4),
                    "zero": zeros[i],
                    "unit": units[i],
                }
            channel = (
                self.run.loaded.source.settings.channel if channels[i] == UNSET else channels[i]
            )
            yield token | _signal(segment, result["doubt"], channel, self.has_sound)

    def _frames_of_contours(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Each point's time, and the semitones of a contour's 0 and of its unit."""
        is_ok = (self.labelled["template"].iloc[rows] >= 0).to_numpy()
        step, table = self.run.parts.part()[0], self.table.iloc[rows[is_ok]]
        flat = np.zeros((len(table), self.contours.shape[1]))
        (times, zeros), (_, ones) = step.to_pitch(table, flat), step.to_pitch(table, flat + 1)
        zeros, ones = (FROM_HZ["semitone"](hz[:, 0]) for hz in (zeros, ones))
        return fill_rows(times, is_ok), fill_rows(zeros, is_ok), fill_rows(ones - zeros, is_ok)

    def applied(self) -> list[dict[str, Any]]:
        """Each corrected token and its corrections, so that the next download holds them too."""
        loaded = self.run.loaded
        if not loaded.corrections:
            return []
        own = loaded.corrections.match(loaded.as_read)
        keys = _keys(loaded.as_read, np.fromiter(own, int))
        others = defaultdict(list)
        for item in loaded.corrections.unused():
            others[tuple(item.key.get(name, "") for name in KEY_COLUMNS)].append(item)
        keys += [{"id": digest(key), "key": key} for key in others]
        return [
            key | {"rows": list(map(_cells, items)), "note": _notes(items)}
            for key, items in zip(keys, [*own.values(), *others.values()], strict=True)
        ]


def _template(number: int, name: str, points: Floats, numbers: dict[str, int]) -> dict[str, Any]:
    """A correction gives its name, which outlasts a new numbering, unless that is too long."""
    shown = shortened(name, MAX_NAME)
    value = str(number) if shown != name and numbers.get(str(number)) == number else name
    return {"name": shown, "value": value, "colour": colour(number), "points": _rounded(points, 2)}


def _keys(table: pd.DataFrame, rows: Ints) -> list[dict[str, Any]]:
    """Each token's ``id``, and the cells that name it in a file."""
    columns = [
        [round(time, 4) if np.isfinite(time) else "" for time in cells.tolist()]
        if name in ("start", "end")
        else label_texts(cells).tolist()
        for name, cells in token_keys(table, rows).items()
    ]
    # A long text only tells tokens apart where their times do not, and a page has no room for it.
    return [
        {"id": name, "key": ["" if len(str(cell)) > 4 * MAX_TEXT else cell for cell in key]}
        for *key, name in zip(*columns, strict=True)
    ]


def _notes(items: list[Correction]) -> str:
    return "; ".join(dict.fromkeys(item.note for item in items if item.note))


def _cells(item: Correction) -> list[Any]:
    *cells, first, last, octaves = item.effect
    times = (time if np.isfinite(time) else "" for time in (first, last))
    return [*cells, *times, octaves if octaves > 1 else ""]


def _signal(
    segment: dict[str, Any], doubt: str, channel: int | None, has_sound: bool
) -> dict[str, Any]:
    """The token's F0 and sound, with some of what lies around it."""
    start, end, track = segment["start"], segment["end"], segment[PITCH]
    if np.isnan(start + end) or track is None:
        return {}
    first, last = start, end
    found: dict[str, Any] = {"start": start, "end": end}
    if has_sound and isinstance(segment.get("audio"), str) and segment["origin"] != UNTIMED:
        around = max(0, start - CONTEXT), end + CONTEXT
        first, last = clip_around(doubt_time(track, start, end, doubt), *around, MAX_SECONDS)
        if excerpt := compact_excerpt(segment["audio"], first, last, channel):
            found |= {"sound": excerpt[0], "isCut": last < end or first > start}
            last = min(last, first + excerpt[1])
    frames = np.flatnonzero((track.times >= first) & (track.times <= last) & ~np.isnan(track.f0))
    frames = frames[:: len(frames) // MAX_FRAMES + 1]
    return found | {
        "shown": [first, last],
        "frames": _rounded(track.times[frames], 4),
        "f0": _rounded(track.f0[frames], 2),
    }


def _view(view: TokenList, places: Ints) -> dict[str, Any]:
    shown = places[view.rows]
    return {
        "title": shortened(view.title, 2 * MAX_NAME),
        "column": view.column,
        "total": len(view.rows),
        "tokens": shown[shown >= 0].tolist(),
    }


def _levels(texts: pd.Series) -> list[str]:
    """The commonest, to offer as new labels."""
    levels = texts[(texts != "") & (texts.str.len() <= MAX_NAME)].value_counts().index
    return sorted(levels[:MAX_LEVELS])


def _rounded(values: Floats, decimals: int) -> list[float]:
    return values.round(decimals).tolist()
