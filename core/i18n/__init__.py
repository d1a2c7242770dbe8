"""Translation of user-facing text.

`_` translates immediately. `message` and `plural_message` return a `Message`, which can be stored
or raised, and is translated by `str()`.
"""

from .catalog import (
    LANGUAGES,
    get_current_language,
    match_language,
    set_language_provider,
    use_language,
)
from .messages import Message, _, message, plural_message

__all__ = [
    "LANGUAGES",
    "Message",
    "_",
    "get_current_language",
    "match_language",
    "message",
    "plural_message",
    "set_language_provider",
    "use_language",
]
