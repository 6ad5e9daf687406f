"""How the time and the memory of the command ``measure`` grow with ten times the input.

python benchmarks/measure_scaling.py [HOURS of the small corpus, 1 if not given]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import show
from corpora import many_files

# A new process, by way of a small one: a child inherits its parent's peak of memory.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sklearn_prosody", *sys.argv[1:]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def cost(work: Path, hours: float) -> dict[str, float]:
    corpus, output = many_files(work / f"{hours}", hours), work / f"{hours}-features"
    command = [sys.executable, "-c", LAUNCHER, "measure", corpus, "--jobs", "1", "-o", output]
    seconds, megabytes = map(float, subprocess.check_output(command).split()[-2:])
    return {"Hours": hours, "CPU seconds": seconds, "Peak MB": megabytes}


if __name__ == "__main__":
    hours = float(sys.argv[1]) if sys.argv[1:] else 1
    with tempfile.TemporaryDirectory() as folder:
        show("measure, by syllable", [cost(Path(folder), times * hours) for times in (1, 10)])
