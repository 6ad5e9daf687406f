"""What a second core gives, by the clock, in a new script and in a new notebook."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from common import data_folder, show
from corpora import many_files, one_file
from nbclient import NotebookClient

# The call is the first of its process, so it pays for the start of its workers.
PROGRAM = """
import time
from pathlib import Path
import sklearn_prosody as sp
step, files = sp.{step}(n_jobs={n_jobs}), Path({listing!r}).read_text().splitlines()
start = time.perf_counter()
step.fit_transform(files)
print(time.perf_counter() - start)
"""


def in_script(program: str) -> float:
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    return float(done.stdout)


def in_notebook(program: str) -> float:
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(program)])
    outputs = NotebookClient(notebook).execute().cells[0].outputs
    return float("".join(each.text for each in outputs if each.get("name") == "stdout"))


def main(work: Path) -> None:
    hour = sorted(many_files(work / "hour", 0.96).glob("*/*.wav"))
    cases = [
        ("1 h in 1,120 sentences", hour, step, run)
        for step in ("SwipePitch", "ProsodyFeatures")
        for run in (in_script, in_notebook)
    ]
    others = {
        "20 min in 1,590 syllables": data_folder("mandarin_tones").glob("audio/*/*"),
        "10 min in 225 sentences": data_folder("emodb").glob("audio/*"),
        "14 min in 70 passages": data_folder("librispeech_mfa").glob("*/*.flac"),
        "1 h in one file": [one_file(work / "long.wav", 1, 44100)],
    }
    cases += [(title, sorted(files), "SwipePitch", in_script) for title, files in others.items()]
    rows, listing = [], work / "files.txt"
    for title, files, step, run in cases:
        listing.write_text("\n".join(map(str, files)))
        programs = [PROGRAM.format(step=step, n_jobs=n, listing=str(listing)) for n in (1, 2)]
        one, two = map(min, zip(*[map(run, programs) for _ in range(3)], strict=True))
        rows.append(
            {"Audio": title, "Step": step, "In a": run.__name__.removeprefix("in_")}
            | {"One core": one, "Two cores": two, "Gain": one / two}
        )
    show("A second core", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
