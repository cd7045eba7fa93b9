"""The base class of every validated setting and file, and the messages of its errors."""

import reprlib
from typing import Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from neatgym.errors import InputError, suggestion

_MAX_ERRORS_SHOWN = 3
_MAX_ERRORS_READ = 99  # a damaged file may have millions


class Schema(BaseModel):
    """A frozen pydantic model that refuses unknown keys, NaN, infinity, and bools as numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_bool_as_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool):
            annotation = cls.model_fields[str(info.field_name)].annotation
            if bool not in (annotation, *get_args(annotation)):
                raise ValueError(f"cannot be {str(value).lower()}")
        return value

    @classmethod
    def parse(cls, data: object, origin: str) -> Self:
        """Validate plain data.

        Args:
            data: A mapping, as read from JSON or TOML.
            origin: Where it came from, such as a path. It starts the error message.

        Raises:
            InputError: If the data does not fit. The message names the first few wrong keys.
        """
        try:
            return cls.model_validate(data)
        except ValidationError as failure:
            # A union gives an error for each member. The last is the most useful, and is kept.
            messages = {}
            for error in failure.errors(include_url=False)[:_MAX_ERRORS_READ]:
                key, message = _describe(cls, error, data)
                messages[key] = message
            shown = list(messages.values())[:_MAX_ERRORS_SHOWN]
            raise InputError(f"{origin}: {' '.join(shown)}") from None


def _schema_in(annotation: object) -> type[Schema] | None:
    """The first Schema in an annotation such as `list[Region]`, if there is one."""
    if isinstance(annotation, type) and issubclass(annotation, Schema):
        return annotation
    for argument in get_args(annotation):
        if schema := _schema_in(argument):
            return schema
    return None


def _dotted_keys(schema: type[Schema]) -> list[str]:
    """The keys of the schema's sections, as `section.key`."""
    keys = []
    for name, field in schema.model_fields.items():
        if section := _schema_in(field.annotation):
            keys += [f"{name}.{key}" for key in section.model_fields]
    return keys


def _describe(root: type[Schema], error: ErrorDetails, data: object) -> tuple[str, str]:
    """The dotted key that one of pydantic's errors is about, and a sentence for the user."""
    key = ""
    schema: type[Schema] | None = root
    for part in error["loc"]:
        if isinstance(part, int):
            key += f"[{_item_label(data, key, part)}]"
        elif schema is not None:  # past the last schema, the parts name members of unions
            key += f".{part}" if key else part
            if error["type"] == "extra_forbidden" and part not in schema.model_fields:
                return key, f"unknown key {key!r}. {_key_hint(root, schema, key, part)}"
            field = schema.model_fields.get(part)
            schema = _schema_in(field.annotation) if field else None
    return key, _wrong_value_message(key, error)


def _item_label(data: object, key: str, index: int) -> str:
    """How to refer to data[key][index]: by its name if it has one, as a region does."""
    items = data.get(key) if isinstance(data, dict) else None
    item = items[index] if isinstance(items, list) else None
    if isinstance(item, dict) and isinstance(item.get("name"), str):
        return reprlib.repr(item["name"])
    return str(index)


def _key_hint(root: type[Schema], section: type[Schema], key: str, name: str) -> str:
    """Suggest the same name in another section, or else a similar name in this one."""
    elsewhere = [known for known in _dotted_keys(root) if known.endswith(f".{name}")]
    if elsewhere:
        return suggestion(key, elsewhere)
    return suggestion(name, section.model_fields)


def _wrong_value_message(key: str, error: ErrorDetails) -> str:
    text = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "missing":
        return f"{key} is missing."
    if error["type"] == "value_error":
        return f"{key}: {text}." if key else f"{text}."
    if error["type"] == "model_type":
        text = "should be a table of keys and values"
    return f"{key or 'the content'} is {reprlib.repr(error['input'])}: {text}."
