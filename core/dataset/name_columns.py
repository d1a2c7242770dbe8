"""Detecting columns of names, and selecting those of the student's own name."""

import re
from collections.abc import Sequence

from . import vocabulary

_OWNER = r"((student|stu|applicant)( s)? ?)?"
_NAME_PARTS = (
    re.compile(rf"^{_OWNER}((first|given) ?names?|forenames?)$|^(名|vorname|prénom|nombre)$"),
    re.compile(rf"^{_OWNER}middle ?(names?|initial)$"),
    re.compile(rf"^{_OWNER}(last|family|sur) ?name$|^(姓|姓氏|nachname|nom|apellidos?)$"),
)
_EXPLICIT_NAME = re.compile(
    r"^(学生|申请人|考生|本人)(姓名|名字)$|^姓名 (学生|申请人|本人)$"
    r"|^(student|stu|applicant)( s)? ?(full ?)?name$"
)
_PLAIN_NAME = re.compile(r"^(姓名|名字|(full ?)?name)$")
_NAME_WORD = re.compile(r"\b(sur)?names?\b")
_PERSON_HEADER = re.compile(
    r"^(辅导员|班主任|导师|家长|父亲|母亲|户主|\w{2,4}人)( \d)?$|老师$"
    r"|^(father|mother|parent|guardian|counsell?or|teacher|advis[eo]r|tutor|reviewer)( \d)?$"
)
_CHINESE_NAME = re.compile(
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈]"
    "[一-鿿]{1,2}"
)
_LATIN_NAME = re.compile(r"[A-Z][a-z]*\.?(,? [A-Z][\w'-]+){1,3}")


def holds_names(header: str, sample: Sequence[str], distinct_count: int) -> bool:
    """Whether a column holds anybody's names, judged by its header and a `sample` of its text."""
    if vocabulary.matches_header(vocabulary.NAME, header) or (
        vocabulary.matches_header(vocabulary.OTHER_PERSON, header)
        and vocabulary.matches_header(_NAME_WORD, header)
    ):
        return True
    chinese_count = sum(bool(_CHINESE_NAME.fullmatch(text)) for text in sample)
    if vocabulary.matches_header(_PERSON_HEADER, header):
        latin_count = sum(bool(_LATIN_NAME.fullmatch(text)) for text in sample)
        return chinese_count + latin_count > len(sample) / 2
    return distinct_count > 0.7 * len(sample) > 5 and chinese_count > len(sample) / 2


def select_name_columns(headers: Sequence[str]) -> tuple[str, ...]:
    """The one header of a whole name, or one header for each part of a split name.

    `headers` are the candidates in file order. One that mentions another person, such as a
    guardian, is never selected.
    """
    candidates = [
        header
        for header in headers
        if not vocabulary.matches_header(vocabulary.OTHER_PERSON, header)
    ]
    parts = _find_name_parts(candidates)
    explicit = [
        header for header in candidates if vocabulary.matches_header(_EXPLICIT_NAME, header)
    ]
    plain = [header for header in candidates if vocabulary.matches_header(_PLAIN_NAME, header)]
    if explicit:
        return (explicit[0],)
    # A student's columns precede a relative's, whose header may be a plain "name" too.
    if len(parts) > 1 and not (plain and candidates.index(plain[0]) < candidates.index(parts[0])):
        return parts
    if plain and len(parts) == 1 and vocabulary.matches_header(_NAME_PARTS[-1], parts[0]):
        # Beside a surname, "name" is the given name.
        return tuple(header for header in candidates if header in (plain[0], parts[0]))
    return tuple((plain or candidates)[:1])


def is_name_part(header: str) -> bool:
    return any(vocabulary.matches_header(pattern, header) for pattern in _NAME_PARTS)


def _find_name_parts(headers: Sequence[str]) -> tuple[str, ...]:
    """The first header that matches each part, in file order."""
    first_matches = {
        next((header for header in headers if vocabulary.matches_header(pattern, header)), None)
        for pattern in _NAME_PARTS
    }
    return tuple(header for header in headers if header in first_matches)
