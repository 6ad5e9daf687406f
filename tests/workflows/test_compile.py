"""After ``compile``, no loop is left to compile."""

import importlib
import pkgutil
from pathlib import Path

from helpers import command
from numba.extending import is_jitted

import sklearn_prosody


def test_every_loop_is_in_the_cache_afterwards():
    assert command("compile") == 0
    found = pkgutil.walk_packages(sklearn_prosody.__path__, "sklearn_prosody.")
    modules = [importlib.import_module(each.name) for each in found if "__main__" not in each.name]
    loops = {loop for module in modules for loop in vars(module).values() if is_jitted(loop)}
    assert len(loops) > 40
    for loop in loops:
        file = f"{loop.__module__.rpartition('.')[2]}.{loop.__name__}-*.nbi"
        assert any(Path(loop.stats.cache_path).glob(file)), file
