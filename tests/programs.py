"""Finding the programs that `make test-tools` installs. The tests themselves install nothing."""

import shutil
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".tools"


def chromium_path(tools=TOOLS):
    path = shutil.which("chromium") or shutil.which(str(tools / "chromium/bin/chromium"))
    if path is None:
        raise RuntimeError("This test needs Chromium. Install it with `make test-tools`, or put `chromium` on PATH.")
    return path


def seaweedfs_path(tools=TOOLS):
    """Return the path of SeaweedFS's program, or None if the set-up chose moto's server in its place."""
    path = shutil.which("weed") or shutil.which(str(tools / "seaweedfs/bin/weed"))
    if path is None and not (tools / "use-moto").exists():
        raise RuntimeError("This test needs an S3 server. Install one with `make test-tools`.")
    return path
