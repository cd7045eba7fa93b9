"""The base of every validated setting and file, and the wording of their errors."""

import reprlib
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from neatgym.errors import InputError, suggestion

_MOST_COMPLAINTS = 3


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _flags_are_not_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool):
            kind = cls.model_fields[str(info.field_name)].annotation
            if bool not in (kind, *get_args(kind)):
                raise ValueError(f"cannot be {str(value).lower()}")
        return value

    @classmethod
    def parse(cls, data: Any, origin: str) -> Self:
        """Validate `data`, or raise an InputError that names `origin` and the key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            # A union complains once for each member; the last one is the most telling.
            found = dict(
                _complaint(cls, problem, data) for problem in error.errors(include_url=False)[:99]
            )
            raise InputError(
                f"{origin}: {' '.join([*found.values()][:_MOST_COMPLAINTS])}"
            ) from None


def _schema_in(kind: Any) -> type[Schema] | None:
    if isinstance(kind, type) and issubclass(kind, Schema):
        return kind
    return next(filter(None, map(_schema_in, get_args(kind))), None)


def _keys(schema: type[Schema]) -> list[str]:
    """The schema's keys, and the dotted keys of its sections."""
    keys = list(schema.model_fields)
    for name, field in schema.model_fields.items():
        if section := _schema_in(field.annotation):
            keys += [f"{name}.{key}" for key in section.model_fields]
    return keys


def _complaint(root: type[Schema], problem: Any, data: Any) -> tuple[str, str]:
    key = ""
    schema: type[Schema] | None = root
    for part in problem["loc"]:
        if isinstance(part, int):
            listed = data.get(key) if isinstance(data, dict) else None
            item = listed[part] if isinstance(listed, list) else None
            named = isinstance(item, dict) and isinstance(item.get("name"), str)  # a region
            key += f"[{reprlib.repr(item['name']) if named and item else part}]"
        elif schema is not None:  # past the last schema, the parts name members of unions
            key += f".{part}" if key else part
            if problem["type"] == "extra_forbidden" and part not in schema.model_fields:
                moved = [known for known in _keys(root) if known.endswith(f".{part}")]
                hint = suggestion(key, moved) if moved else suggestion(part, schema.model_fields)
                return key, f"unknown key {key!r}. {hint}"
            field = schema.model_fields.get(part)
            schema = _schema_in(field.annotation) if field else None
    text = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "missing":
        return key, f"{key} is missing."
    if problem["type"] == "value_error":
        return key, f"{key}: {text}.".removeprefix(": ")
    if problem["type"] == "model_type":
        text = "should be a table of keys and values"
    return key, f"{key or 'the content'} is {reprlib.repr(problem['input'])}: {text}."
