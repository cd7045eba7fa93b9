"""Writes the tables of docs/settings.md from neatgym.config. A test keeps them current."""

import json
from pathlib import Path

from neatgym.config import Config, Region

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
MARK = "<!-- Everything below is written by scripts/settings_page.py. -->\n"


def default(field):
    return "" if field.is_required() else f"`{json.dumps(field.default)}`"


def table(heading, schema):
    rows = [
        f"| `{name}` | {default(field)} | {field.description} |"
        for name, field in schema.model_fields.items()
    ]
    return "\n".join(
        [f"\n## `{heading}`\n", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""]
    )


def page():
    sections = {f"[{name}]": type(value) for name, value in Config() if name != "regions"}
    tables = (table(*item) for item in (sections | {"[[regions]]": Region}).items())
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
