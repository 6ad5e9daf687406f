"""The options of ``demo``."""

from pathlib import Path

from ..dsp.pitch.settings import (
    PitchSettings,
)
from .options import (
    Output,
    Overwrite,
    jobs_option,
    pitch_step,
    shared,
)


def demo(
    output: Output = Path("prosody-demo"),
    jobs: int = shared(jobs_option),
    overwrite: Overwrite = False,
) -> None:
    """Synthesise a corpus with four planted templates, and find them again."""
    from ..workflows.demo import run_demo

    run_demo(output, pitch_step(PitchSettings(), jobs), overwrite)
