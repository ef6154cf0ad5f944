"""The code blocks, links and headings of a Markdown page."""

import re
import subprocess
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

MARK = re.compile(r"\s*<!-- (file|not run): (\S.*) -->")


@dataclass
class Block:
    line: int
    language: str
    text: str
    file_name: str | None
    reason_not_run: str | None

    def commands(self):
        """Return the commands of an `sh` or `console` block, each with the output that is shown for it."""
        lines, commands = self.text.splitlines(), []
        while lines:
            command = lines.pop(0)
            if self.language == "console":
                assert command.startswith("$ "), "Start with `$ ` and a command, or use a `text` block."
                command = command.removeprefix("$ ")
            while lines and not _is_complete(command):
                command += "\n" + lines.pop(0)
            shown = []
            while self.language == "console" and lines and not lines[0].startswith("$ "):
                shown.append(lines.pop(0))
            if command.strip() and not command.startswith("#"):
                commands.append((command.replace("\\\n", ""), "\n".join(shown).strip()))
        return commands


def _is_complete(command):
    """Return whether bash would run this text without waiting for another line."""
    if command.endswith("\\"):
        return False
    return not subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True).stderr


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.tokens = MarkdownIt().enable("table").parse(self.text)

    def blocks(self):
        lines, blocks = ["", *self.text.splitlines()], []
        for token in self.tokens:
            if token.type == "fence":
                start = token.map[0]
                mark = dict(MARK.findall(lines[start]))
                blocks.append(Block(start + 1, token.info, token.content, mark.get("file"), mark.get("not run")))
        return blocks

    def inline_code(self):
        return [child.content for child in self._inline() if child.type == "code_inline"]

    def anchors(self):
        """Return the anchors that GitHub gives to the page's headings."""
        anchors = []
        for position, token in enumerate(self.tokens):
            if token.type == "heading_open":
                heading = "".join(child.content for child in self.tokens[position + 1].children)
                anchors.append(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-"))
        return anchors

    def broken_links(self):
        """Return the relative links and pictures whose file or heading does not exist."""
        broken = []
        for child in self._inline():
            link = child.attrGet("href") or child.attrGet("src")
            if link and not urlsplit(link).scheme and not self._resolves(unquote(link)):
                broken.append(unquote(link))
        return broken

    def _resolves(self, link):
        name, _, anchor = link.partition("#")
        path = self.path.parent / (name or self.path.name)
        return path.exists() and (not anchor or anchor in Page(path).anchors())

    def _inline(self):
        return [child for token in self.tokens for child in token.children or []]
