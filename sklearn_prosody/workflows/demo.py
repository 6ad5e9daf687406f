"""The ``demo`` command: plant templates in synthetic speech, and find them again."""

from pathlib import Path

from sklearn.metrics import adjusted_rand_score

from ..datasets import TEMPLATES, write_corpus
from ..editing.source import CorpusSource
from ..transformers.pitch import SwipePitch
from .output import output_folder
from .templates import run_templates

MARK = "synthetic.txt"


def run_demo(output: Path, pitch: SwipePitch, overwrite: bool) -> None:
    corpus = output / "corpus"
    if corpus.exists() and any(corpus.iterdir()) and not (corpus / MARK).exists():
        raise ValueError(
            f"{corpus} is there already, and is not the demo's. Give -o another folder."
        )
    print(f"Synthesising speech in {corpus}. Its templates are: {', '.join(TEMPLATES)}.")
    with output_folder(output, "demo", [], [], overwrite) as folder, folder.staged() as staging:
        write_corpus(staging / "corpus", tiers=("words", "phones", "planted"))
        (staging / "corpus" / MARK).write_text("Synthetic speech, made by: sklearn-prosody demo\n")
    run = run_templates(CorpusSource(corpus / "syllables.csv"), output, pitch, overwrite=overwrite)
    agreement = adjusted_rand_score(run.labelled["planted"], run.labelled["template"])
    print(f"Agreement with the planted templates: ARI {agreement:.2f} (0 is chance, 1 is perfect).")
