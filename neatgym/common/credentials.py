"""Recognises arguments that are credentials, so that they reach no file or page."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote

# A value of any type under such a name is secret. A PIN may well be a number.
_ALWAYS_SECRET = re.compile(
    r"passw(or)?d|passphrase|passcode|secret|credential|(^|_)(creds?|pwd?|pin_code)($|_)"
    r"|(api|access|private|auth|license|licence|signing|session|client|account|app|ssh)_?key"
)
# Under these names only text is: `max_tokens = 5` and `key = (3, 4)` are ordinary arguments.
_SECRET_AS_TEXT = re.compile(
    r"tokens?($|_)|(^|_)(auth|oauth|authorization|bearer|cookies?|jwt|pass|sig|signature|webhook)"
    r"($|_)|^key$"
)
_LONG_KEY = 16  # characters; `obs_key = "state"` is a name, and anything this long may be a key
_URL_USER = re.compile(r"://[^/\s@]+@|://[^/\s@:]*:[^\s@]+@")
_ASSIGNMENT = re.compile(r"[?&;#,\s]")
_TOKEN_PREFIX = re.compile(r"^(Bearer|Basic) [\w.~+/=-]{8,}$|-----BEGIN [A-Z ]*PRIVATE KEY")


def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).lower()


def is_credential(name: str, value: object) -> bool:
    """Whether the argument is or holds one, by its name, by a key within it, or inside a URL."""
    words = _snake_case(name)
    if value is None or isinstance(value, bool):
        return False
    if _ALWAYS_SECRET.search(words):
        return True
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if isinstance(value, str):
        long_key = words.endswith(("_key", "_keys")) and len(value) >= _LONG_KEY
        return bool(_SECRET_AS_TEXT.search(words)) or long_key or _text_holds_one(value)
    if isinstance(value, Mapping):
        return any(
            is_credential(str(key), item) or is_credential(name, item)
            for key, item in value.items()
        )
    if isinstance(value, list | tuple | set | frozenset):
        items = list(value)
        is_pair = len(items) == 2 and isinstance(items[0], str)  # such as an HTTP header
        if is_pair and is_credential(items[0], items[1]):
            return True
        return any(is_credential(name, item) for item in items)
    return False


def _text_holds_one(text: str) -> bool:
    """A URL with a user or password, or a URL or connection string with a secret parameter."""
    if _URL_USER.search(text) or _TOKEN_PREFIX.search(text):
        return True
    for part in _ASSIGNMENT.split(text):
        for name, value in parse_qsl(part):
            if is_credential(unquote(name), value):
                return True
    return False
