"""The ``demo`` command: plant templates in synthetic speech, and find them again."""

from pathlib import Path

from sklearn.metrics import adjusted_rand_score

from ..corpus.source import CorpusSource
from ..datasets import TEMPLATES, write_corpus
from ..features.swipe_pitch import SwipePitch
from .templates import run_templates

MARK = "synthetic.txt"


def run_demo(output: Path, pitch: SwipePitch) -> None:
    corpus = output / "corpus"
    if corpus.exists() and any(corpus.iterdir()) and not (corpus / MARK).exists():
        raise ValueError(
            f"{corpus} is there already, and is not the demo's. Give -o another folder."
        )
    print(f"Synthesising speech in {corpus}, with these planted: {', '.join(TEMPLATES)}.")
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / MARK).write_text("Synthetic speech, made by: sklearn-prosody demo\n")
    write_corpus(corpus, tiers=("words", "phones", "planted"))
    run = run_templates(CorpusSource(corpus / "syllables.csv"), output, pitch)
    agreement = adjusted_rand_score(run.labelled["planted"], run.labelled["template"])
    print(f"Agreement with the planted templates: ARI {agreement:.2f}, where 1 is perfect.")
