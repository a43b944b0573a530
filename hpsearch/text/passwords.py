"""Database URLs as they may be shown: without their passwords."""

import re


def redact(text: object) -> str:
    """Return `text` with the password of any URL in it replaced by ***."""
    text = re.sub(r"(?i)((?:^|[?&\s])\w*password=)[^&]*", r"\1***", str(text))
    return re.sub(r"(?s)(://[^:/]*:).*@", r"\1***@", text)


class _SecretURL(str):
    def __repr__(self) -> str:
        return repr(redact(self))


def discreet(value: object) -> object:
    """Return an equal value whose repr, wherever another library prints it, shows no password."""
    return _SecretURL(value) if type(value) is str and redact(value) != value else value
