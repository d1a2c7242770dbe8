import re

import pytest

from core.i18n import LANGUAGES
from pages._app.navigation import SCREENS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("screen", SCREENS)
def test_screen_renders_without_error(open_screen, screen, language):
    app = open_screen(screen, lang=language)
    assert [error.value for error in app.error] == []
    has_chinese_headline = bool(re.search("[\u4e00-\u9fff]", app.subheader[0].value))
    assert has_chinese_headline == (language == "zh_CN")
