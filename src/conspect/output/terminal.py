"""A user's text on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def safe(text: str) -> str:
    """Text that cannot steer a terminal. Each control character becomes one harmless one."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
