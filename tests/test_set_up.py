"""The set-up of the tests' programs, run in a copy of the project with stand-ins for the installers."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.programs import chromium_path, seaweedfs_path

ROOT = Path(__file__).parents[1]
REAL_COMMANDS = ("bash", "cat", "chmod", "dirname", "env", "make", "mkdir", "rm", "touch")
CREATE = 'create() { mkdir -p "${1%/*}"; printf "#!/usr/bin/env bash\\necho started\\n" > "$1"; chmod +x "$1"; }'
AS_ROOT, AS_USER = {"id": "echo 0"}, {"id": "echo 1000"}
INSTALLING_APT = {"apt-get": 'if [[ $* == *install* ]]; then create "$PATH/chromium"; fi'}
DOWNLOADING_APT = {
    "apt-get": "[[ $* == *update || $* == *--download-only* ]]",
    "dpkg": 'create "$3/usr/lib/chromium/chromium"',
}
MICROMAMBA = {"micromamba": 'create "$5/bin/weed"'}


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Run make with only the basic commands and the given stand-ins on PATH. Gives its result and their calls."""
    commands, log = tmp_path / "bin", tmp_path / "log"
    commands.mkdir()
    for name in REAL_COMMANDS:
        (commands / name).symlink_to(shutil.which(name))
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.setenv("PATH", str(commands))

    def make(stand_ins, *arguments):
        log.write_text("")
        for name, body in stand_ins.items():
            (commands / name).write_text(f'#!/usr/bin/env bash\necho {name} >> "{log}"\n{CREATE}\n{body}\n')
            (commands / name).chmod(0o755)
        line = ["make", *(arguments or ["test-tools"])]
        result = subprocess.run(line, cwd=tmp_path, env={"PATH": str(commands)}, capture_output=True, text=True)
        return result, set(log.read_text().split())

    return make


@pytest.mark.parametrize(
    "stand_ins",
    [
        AS_ROOT | INSTALLING_APT,
        AS_USER | INSTALLING_APT | {"sudo": 'shift; "$@"'},
        AS_USER | DOWNLOADING_APT | {"sudo": "exit 1"},
        AS_USER | DOWNLOADING_APT,
    ],
    ids=["root", "sudo", "sudo refused", "no sudo"],
)
def test_missing_programs_are_installed_once(make, tmp_path, stand_ins):
    result, called = make(stand_ins | MICROMAMBA)
    assert result.returncode == 0 and called == {*stand_ins, "micromamba"}
    for find in (chromium_path, seaweedfs_path):
        assert subprocess.check_output(find(tmp_path / ".tools"), text=True) == "started\n"
    result, called = make({})
    assert result.returncode == 0 and not called


@pytest.mark.parametrize("micromamba", [{}, {"micromamba": "exit 1"}])
def test_moto_serves_where_seaweedfs_cannot_be_installed(make, tmp_path, micromamba):
    result, _ = make({"chromium": ""} | micromamba)
    assert result.returncode == 0 and "moto" in result.stdout
    assert seaweedfs_path(tmp_path / ".tools") is None


@pytest.mark.parametrize("stand_ins", [{}, AS_ROOT | {"apt-get": "exit 100"}, AS_USER | {"apt-get": "exit 100"}])
def test_a_failed_installation_is_reported(make, stand_ins):
    result, _ = make(stand_ins)
    assert result.returncode != 0 and "Chromium could not be installed" in result.stderr


@pytest.mark.parametrize("find", [chromium_path, seaweedfs_path])
def test_a_missing_program_names_the_make_target(make, tmp_path, find):
    with pytest.raises(RuntimeError, match="`make test-tools`"):
        find(tmp_path / ".tools")


@pytest.mark.parametrize(("target", "installs"), [("test", True), ("test-lowest", True), ("demo", False)])
def test_only_the_test_targets_install_them(make, target, installs):
    result, _ = make({}, "--dry-run", target)
    assert result.returncode == 0
    assert ("install-test-tools" in result.stdout.partition("/pytest")[0]) == installs
