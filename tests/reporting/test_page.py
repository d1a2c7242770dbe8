import pandas as pd

from core.reporting.documents.page import Section, render_page


def test_page_shows_every_text_field_of_a_section_escaped():
    section = Section("Title", ["Sentence"], ["a < b"], [pd.DataFrame({"Count": [1200]})])
    html = render_page("Page", ["Note"], [section]).decode()
    for expected in ("<h2>Title<", ">Note<", "<p>Sentence<", "<li>a &lt; b<", "<td>1,200<"):
        assert expected in html
