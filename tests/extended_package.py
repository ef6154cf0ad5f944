"""A copy of the package with one more file, to test that a file adds a kernel, a type, a bound or a variable."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import sweep


def copy_package(folder, added, destination):
    """Copy the package into `folder`, with the file `added` at `destination` inside it."""
    shutil.copytree(Path(sweep.__file__).parent, folder / "sweep")
    shutil.copy(added, folder / "sweep" / destination)


def python(folder, *arguments):
    """Run Python on the copy of the package, and return what it prints."""
    environment = os.environ | {"PYTHONPATH": str(folder)}
    result = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
