"""Writes the tables of docs/settings.md from neatgym.config. A test keeps them current."""

import json
from pathlib import Path

from neatgym.config import CLASSIC_SECTIONS, Config, Region

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
MARK = "<!-- Everything below is written by scripts/settings_page.py. -->\n"
MAIN = "\n## Main settings\n"
CLASSIC = """
## Classic settings

Only [the classic strategy](search.md#the-classic-strategy) reads these.
"""


def default(field):
    return "" if field.is_required() else f"`{json.dumps(field.default)}`"


def table(heading, schema):
    rows = [
        f"| `{name}` | {default(field)} | {field.description} |"
        for name, field in schema.model_fields.items()
    ]
    return "\n".join(
        [f"\n### `{heading}`\n", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""]
    )


def tables(names):
    defaults = Config()
    return "".join(
        table("[[regions]]", Region)
        if name == "regions"
        else table(f"[{name}]", type(getattr(defaults, name)))
        for name in names
    )


def page():
    main = [name for name in Config.model_fields if name not in CLASSIC_SECTIONS]
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + MARK + MAIN + tables(main) + CLASSIC + tables(CLASSIC_SECTIONS)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
