"""Fills the HTML templates. Every value is escaped, and every picture is inside the page."""

import os
from typing import Any

import jinja2

from neatgym.common.files import write_text


def write_page(path: str | os.PathLike, template: str, **values: Any) -> None:
    loader = jinja2.PackageLoader("neatgym.viz")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    write_text(path, pages.get_template(template).render(**values))
