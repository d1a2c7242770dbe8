"""Every message in the code or in a released study has a matching Chinese translation."""

import ast
import io
import json
import string
from functools import cache

import pytest
import streamlit as st
from babel.messages.pofile import read_po

from benchmarks.drivers.product import ROOT
from core.i18n import match_language, message, plural_message, use_language

SOURCES = [ROOT / "app.py", *ROOT.glob("core/**/*.py"), *ROOT.glob("pages/**/*.py")]
TRANSLATION_FUNCTIONS = {"_", "message", "plural_message"}
# Callables whose first argument is displayed.
STREAMLIT_LABEL_FUNCTIONS = {
    *("badge", "button", "caption", "checkbox", "dialog", "expander", "file_uploader", "metric"),
    *("form_submit_button", "multiselect", "number_input", "popover", "radio", "selectbox"),
    *("segmented_control", "slider", "spinner", "text_area", "text_input", "toast", "toggle"),
}
PROJECT_LABEL_FUNCTIONS = {
    *("render_headline", "render_subheading", "render_text", "render_caption", "render_info"),
    *("render_success", "render_warning", "render_error", "render_download_button"),
    *("render_run_button", "build_title", "Section", "Worksheet"),
}
LABEL_FUNCTIONS = STREAMLIT_LABEL_FUNCTIONS | PROJECT_LABEL_FUNCTIONS
LABEL_KEYWORDS = {"help", "title", "placeholder", "label"}
UI_PATH_PREFIXES = ("app", "pages", "core/reporting", "core/services")


@cache
def parse_source(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def iter_calls():
    for source in SOURCES:
        if source.parent.name != "i18n":
            relative_path = source.relative_to(ROOT).as_posix()
            for node in parse_source(source):
                if isinstance(node, ast.Call):
                    name = getattr(node.func, "id", getattr(node.func, "attr", ""))
                    yield f"{relative_path}:{node.lineno}", name, node


def get_format_fields(template):
    return {(name, spec) for _, name, spec, _ in string.Formatter().parse(template) if name}


@pytest.fixture(scope="module")
def translations():
    catalog = read_po(io.BytesIO((ROOT / "core/i18n/zh_CN.po").read_bytes()))
    entries = [entry for entry in catalog if entry.id and not entry.fuzzy]
    singular = {entry.id: entry.string for entry in entries if not entry.pluralizable}
    return singular | {entry.id[0]: entry.string[0] for entry in entries if entry.pluralizable}


def test_listed_functions_and_keywords_exist():
    nodes = [node for source in SOURCES for node in parse_source(source)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword | ast.arg)}
    assert (TRANSLATION_FUNCTIONS | PROJECT_LABEL_FUNCTIONS) - defined == set()
    assert STREAMLIT_LABEL_FUNCTIONS - set(dir(st)) == set()
    assert LABEL_KEYWORDS - keywords == set()


@pytest.fixture(scope="module")
def required_templates():
    """The templates in the code, and those that a released study may have stored."""
    templates = {", "} | {
        ast.literal_eval(call.args[0])
        for _, name, call in iter_calls()
        if name in TRANSLATION_FUNCTIONS and isinstance(call.func, ast.Name)
    }
    paths = ROOT.glob("tests/storage/released/*/messages.json")
    return templates.union(*(json.loads(path.read_bytes()) for path in paths))


def test_every_message_has_a_translation(translations, required_templates):
    assert {template for template in required_templates if not translations.get(template)} == set()


def test_catalog_has_no_unused_message(translations, required_templates):
    assert translations.keys() - required_templates == set()


def test_translations_have_the_fields_of_their_templates(translations):
    assert [
        template
        for template, translation in translations.items()
        if get_format_fields(template) != get_format_fields(translation)
    ] == []


def test_no_label_bypasses_translation():
    def is_literal_text(node):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        texts = [part.value for part in parts if isinstance(part, ast.Constant)]
        return any(isinstance(text, str) and sum(map(str.isalpha, text)) > 2 for text in texts)

    untranslated = [
        location
        for location, name, call in iter_calls()
        for node in (
            *(
                call.args[:1]
                if name in LABEL_FUNCTIONS and location.startswith(UI_PATH_PREFIXES)
                else ()
            ),
            *(keyword.value for keyword in call.keywords if keyword.arg in LABEL_KEYWORDS),
        )
        if is_literal_text(node) and node.__dict__.get("value") != "Tierwise"
    ]
    assert not untranslated, untranslated


def test_message_is_translated_when_formatted():
    stored = message("There is no study named {name}.", name=["{a}", "b"])
    assert str(stored) == "There is no study named {a}, b."
    with use_language("zh_CN"):
        assert "{a}、b" in str(stored)
        assert "There" not in str(stored)


def test_plural_form_depends_on_count():
    texts = [str(plural_message("{count} tier", "{count} tiers", count)) for count in (0, 1)]
    assert texts == ["0 tiers", "1 tier"]


@pytest.mark.parametrize(
    ("locale", "language"),
    [("zh-TW", "zh_CN"), ("zh_CN.UTF-8", "zh_CN"), ("de", "en"), (None, "en")],
)
def test_locale_maps_to_a_supported_language(locale, language):
    assert match_language(locale) == language
