"""Questions about Python's own objects."""

from types import CodeType


def package_of(module_name: object) -> str:
    """The top-level package of a module, by its name."""
    return str(module_name).partition(".")[0]


def names_used(code: CodeType) -> list[str]:
    """The globals and attributes that the code, or a function within it, refers to."""
    inner = [names_used(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for names in inner for name in names)]
