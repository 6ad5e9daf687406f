"""The command line. Each command imports its workflow when it runs, so that --help is quick."""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Pitch contours, codes and templates from speech.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Source = Annotated[
    Path, typer.Argument(help="A folder, a recording, or a CSV with an audio column.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
Unit = Annotated[str, typer.Option(help="syllable, vowel, rhyme or file.")]
Tier = Annotated[str | None, typer.Option(help="Use this tier's labelled intervals as segments.")]
Metadata = Annotated[Path | None, typer.Option(help="A CSV with a row per recording or speaker.")]
Speaker = Annotated[str | None, typer.Option(help="'folder', or a regular expression on the path.")]
Vowels = Annotated[str | None, typer.Option(help="The vowels of another alphabet: 'a E @'.")]
Jobs = Annotated[int, typer.Option(help="Recordings to work on at once; -1 for all cores.")]


@app.command()
def templates(
    source: Source,
    output: Output,
    unit: Unit = "syllable",
    tier: Tier = None,
    metadata: Metadata = None,
    speaker: Speaker = None,
    vowels: Vowels = None,
    k: Annotated[int, typer.Option("--k", help="How many templates.")] = 6,
    jobs: Jobs = -1,
) -> None:
    """Find the pitch shapes that recur in a corpus."""
    from ..corpus.read import read_corpus
    from .templates import run_templates

    segments = read_corpus(
        source, unit=unit, tier=tier, metadata=metadata, speaker=speaker, vowels=vowels
    )
    run_templates(segments, output, k, jobs)


@app.command()
def demo(output: Output = Path("prosody-demo"), jobs: Jobs = -1) -> None:
    """Synthesise a corpus with four planted templates, and find them again."""
    from sklearn.metrics import adjusted_rand_score

    from ..corpus.read import read_corpus
    from ..datasets import write_corpus
    from .templates import run_templates

    result = run_templates(
        read_corpus(write_corpus(output / "corpus") / "syllables.csv"), output, 4, jobs
    )
    agreement = adjusted_rand_score(result["planted"], result["template"])
    print(f"Agreement with the planted templates: ARI {agreement:.2f}")


def main() -> None:
    """Run the command line, with errors and warnings as plain lines."""

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        print(f"Warning: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        try:
            app()
        except (ValueError, OSError, ImportError, FloatingPointError) as error:
            sys.exit(f"Error: {error}")
