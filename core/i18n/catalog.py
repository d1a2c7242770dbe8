"""The current language and its gettext catalog."""

import gettext
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

lazy from babel.messages.mofile import write_mo
lazy from babel.messages.pofile import read_po

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}
SOURCE_LANGUAGE = "en"

_language_override: ContextVar[str | None] = ContextVar("language", default=None)
_language_provider: Callable[[], str] | None = None


def set_language_provider(provider: Callable[[], str]) -> None:
    """Call `provider` at each translation, since one server has users of several languages."""
    global _language_provider
    _language_provider = provider


@contextmanager
def use_language(language: str) -> Iterator[None]:
    """Override the provider's language within the block."""
    token = _language_override.set(language)
    try:
        yield
    finally:
        _language_override.reset(token)


def get_current_language() -> str:
    return _language_override.get() or (
        _language_provider() if _language_provider else SOURCE_LANGUAGE
    )


def match_language(locale: str | None) -> str:
    """Return the supported language for a locale such as `zh-TW` or `en_GB.UTF-8`."""
    locale_name = (locale or "").lower()
    return next((code for code in LANGUAGES if locale_name.startswith(code[:2])), SOURCE_LANGUAGE)


@cache
def load_catalog(language: str) -> gettext.NullTranslations:
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    # Compiled at run time, so that there is no .mo file to become stale.
    compiled = io.BytesIO()
    with Path(__file__).with_name(f"{language}.po").open("rb") as po_file:
        write_mo(compiled, read_po(po_file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
