"""The commands, examples and links of README.md and docs/ still work. Add `-k PAGE` to check one page.

Each page is followed from top to bottom in a temporary folder of its own, so it must itself make every store and file
that it uses. A tutorial's folder starts empty. Any other starts with `workflows/`, `data/` and `benchmarks/`.

A fenced block is treated according to its language:

    sh       Each command must succeed. The page has one shell, so variables and background jobs last to its end.
    console  The same, for the commands after `$ `. Output that is shown must match standard output, apart from white
             space, rounding and the folder's own path, and `...` or `…` stands for anything. Output that starts with
             `error:` must match standard error, and the command must fail.
    python   It must raise nothing. The page's blocks share their variables.
    pycon    The same, for the statements after `>>> `. Output that is shown is compared as above.
    toml     It must pass `sweep.plan`. A part of a workflow is first given the grid or kernel that it lacks.
    text     Nothing is done. This is for formulas, diagrams and messages that depend on the machine.

A comment on the line before a block changes that:

    <!-- file: NAME -->       The reader saves the block under this name. It is saved and not run, but TOML is planned.
    <!-- not run: REASON -->  It cannot run in a test: make, installs, sbatch, S3, downloads and long benchmarks.

Every Python and TOML block must parse, marked or not. Every `sweep` command and option must exist, in any shell block
and in `inline code`. Servers run on 127.0.0.1, with a free port in place of the one shown, until the page ends.
"""

import ast
import re
import shutil
import tomllib
from pathlib import Path

import pytest
import typer

from sweep.commands import app
from tests.manual.output import matches
from tests.manual.pages import MARK, Page
from tests.manual.reader import follow

ROOT = Path(__file__).parents[1]
PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def finished_stores(tmp_path_factory):
    return tmp_path_factory.mktemp("finished")


def unknown_usage(code):
    """Return the `sweep` commands and options in some shell code that do not exist."""
    commands, unknown = typer.main.get_command(app).commands, []
    without_comments = re.sub(r"(^| )#.*", "", code, flags=re.MULTILINE)
    for name, arguments in re.findall(r"(?<![\w./-])sweep ([a-z]+)([^|;&\n]*)", without_comments):
        if name not in commands:
            unknown.append(name)
            continue
        options = {"--help"}
        for parameter in commands[name].params:
            options.update(parameter.opts, parameter.secondary_opts)
        unknown += [option for option in re.findall(r"(?<=[ \[])--?[a-z][\w-]*", arguments) if option not in options]
    return unknown


@every_page
def test_its_examples_run(path, finished_stores, tmp_path, monkeypatch):
    if path.parent != ROOT / "docs" / "tutorials":
        for name in ("workflows", "data", "benchmarks"):
            shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    follow(path, finished_stores)


@every_page
def test_its_code_is_valid_even_where_it_is_not_run(path):
    page = Page(path)
    shell_code = page.inline_code()
    for block in page.blocks():
        assert block.file_name or block.language in ("sh", "console", "python", "pycon", "toml", "text"), block
        if block.language == "python":
            ast.parse(block.text)
        elif block.language == "toml":
            tomllib.loads(block.text)
        elif block.language == "sh":
            shell_code.append(block.text.replace("\\\n", ""))
        elif block.language == "console":
            shell_code += re.findall(r"^\$ (.*)", block.text.replace("\\\n", ""), re.MULTILINE)
    assert not unknown_usage("\n".join(shell_code))
    marked = [block for block in page.blocks() if block.file_name or block.reason_not_run]
    marks = [line for line in page.text.splitlines() if MARK.match(line)]
    assert len(marks) == len(marked), "A mark belongs on the line just before its block."


@every_page
def test_its_links_resolve(path):
    assert not Page(path).broken_links()


@pytest.mark.parametrize(
    ("shown", "printed", "agrees"),
    [
        ("risk  0.00168", "risk 0.001684\n", True),
        ("risk 0.00168", "risk 0.001686", False),
        ("3.2e-05 of 1,200", "3.16e-05 of 1200", True),
        ("coverage 1", "coverage 0.95", False),
        ("-0.5", "0.5", False),
        ("proven yes", "proven no", False),
        ("a b", "a b c", False),
        ("a ... c … e", "a b c d d e", True),
        ("a ... x ... e", "a b c d e", False),
        ("a b ... b c", "a b c", False),
    ],
)
def test_output_may_differ_only_by_rounding_and_ellipses(shown, printed, agrees):
    assert matches(shown, printed) == agrees


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "sweep status absent.zarr", "exit status 2"),
        ("sh", "true\nfalse | cat", "exit status 1"),
        ("sh", "make --version", "mark it `not run`"),
        ("console", "$ sweep init\nWrote another.toml. ...", "Wrote workflow.toml"),
        ("console", "$ sweep init\nerror: ...", "should fail"),
        ("python", "import sweep\nsweep.renamed", "renamed"),
        ("pycon", ">>> 1 + 1\n3", "printed"),
        ("toml", "[grid]\nrank = 3", "rank"),
    ],
)
def test_a_stale_block_is_noticed(language, text, complaint, finished_stores, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(f"```{language}\n{text}\n```\n")
    with pytest.raises(Exception, match=complaint):
        follow(Path("page.md"), finished_stores)


def test_stale_options_and_links_are_noticed(tmp_path):
    assert unknown_usage("sweep run a.toml --workers 2 --cores 2 | head -3\nsweep walk") == ["--cores", "walk"]
    (tmp_path / "page.md").write_text("# λ → 0\n[a](#λ--0) [b](page.md#other) ![c](absent.png)")
    assert Page(tmp_path / "page.md").broken_links() == ["page.md#other", "absent.png"]
