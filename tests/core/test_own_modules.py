"""Stepwell finds its own modules directly, and they behave as if Python had searched for them."""

import shutil
import sys
from pathlib import Path

import stepwell

FIND = """
import sys
sys.path.insert(0, sys.argv[1])
from stepwell.system import own_modules
own_modules.find_directly()
"""
DESCRIBE = """
from importlib import import_module, machinery
for name in ("stepwell.model", "stepwell.model.text"):
    ours = import_module(name).__spec__
    theirs = machinery.PathFinder.find_spec(name, import_module(name.rpartition(".")[0]).__path__)
    assert type(ours.loader) is not type(theirs.loader)
    for key in ("origin", "cached", "parent", "submodule_search_locations"):
        assert getattr(ours, key) == getattr(theirs, key), key
try:
    import stepwell.model.absent
except ModuleNotFoundError as error:
    print(error.name)
"""
READ = "from stepwell.model.wiring import MARKER; print(MARKER)"


def test_they_have_the_same_files_and_an_edit_is_seen(plain, tmp_path):
    shutil.copytree(Path(stepwell.__file__).parent, tmp_path / "copy/stepwell")

    def run(program, place=tmp_path / "copy"):
        result = plain.sh(sys.executable, "-I", "-S", "-c", FIND + program, str(place))
        assert result.code == 0, result.err
        return result.out.strip()

    assert run(DESCRIBE) == "stepwell.model.absent"
    assert run(READ) == "stepwell-hook"
    with open(tmp_path / "copy/stepwell/model/wiring.py", "a") as file:
        file.write("MARKER = 'edited'\n")
    assert run(READ) == "edited"
    assert run(READ, shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "copy")) == "edited"
