"""Fills the HTML templates. Every value is escaped, and every picture is inside the page."""

import os

import jinja2

from neatgym.storage.outputs import replacing_output


def render_page(template: str, **values: object) -> bytes:
    """A template of the templates folder, filled with `values`, as UTF-8."""
    loader = jinja2.PackageLoader("neatgym.viz")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return pages.get_template(template).render(**values).encode()


def write_page(path: str | os.PathLike, template: str, **values: object) -> None:
    """Write `render_page`'s result, unless `path` is a file that must not be replaced."""
    with replacing_output(path) as scratch:
        scratch.write_bytes(render_page(template, **values))
