"""Filling in the HTML templates. Every value is escaped, so that a user's label cannot add markup to a page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sweep.views.privacy import without_folders

TEMPLATES = Path(__file__).with_name("templates")
_ENVIRONMENT = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
_ENVIRONMENT.filters["without_folders"] = without_folders


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
