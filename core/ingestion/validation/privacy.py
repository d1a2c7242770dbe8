"""Detecting and masking national ID numbers, phones, bank cards, e-mail and home addresses.

Patterns that search cells run in Arrow's RE2 engine, whose time is linear in the text.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...dataset import vocabulary

_NATIONAL_ID = r"[1-9]\d{5} ?(?:19|20)\d\d ?[01]\d[0-3]\d ?\d{3}[\dXx]|\d{3}-\d\d-\d{4}"
_MOBILE = r"(?:\+?86[- ]?)?1[3-9]\d[-. ]?\d{4}[-. ]?\d{4}"
_CARD = r"[3-6]\d{3}(?:[- ]?\d{4}){3}(?:[- ]?\d{1,3})?"
_EMAIL = r"[\w.+-]+@[\w-]+\.[\w.-]+"
_LANDLINE = r"0\d{2,3}[- ]\d{7,8}|\(0\d{2,3}\) ?\d{3,4}[- ]?\d{4}"
_IBAN = r"[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d{4}){2,6}(?: ?\d{1,3})?"
_INTERNATIONAL_PHONE = r"\+\d[\d ()-]{7,17}\d"
_AMERICAN_PHONE = r"(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}"
_PRIVATE_VALUE = (
    f"{_NATIONAL_ID}|{_IBAN}|{_CARD}|{_MOBILE}|{_LANDLINE}|{_EMAIL}|{_INTERNATIONAL_PHONE}"
    f"|{_AMERICAN_PHONE}"
)
_PRIVATE_CELL = (
    rf"^'?(?:{_PRIVATE_VALUE}|\d{{3,6}}\*{{4,}}\d{{3}}[\dXx]|[1-9]\d{{5}}\d\d[01]\d[0-3]\d{{4}})$"
)
_STREET_TYPE = r"(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|blvd|way)\b"
_ADDRESS = (
    r"[省市县区镇乡]..+(?:[村路街巷]|小区|\d+[号组栋室])|[路街巷村].*\d+[号组栋室]"
    rf"|\d+ .*\b{_STREET_TYPE}"
)
# Too general to identify a column, but private within a remark.
_PRIVATE_IN_REMARK = (
    r"\d{9,}[Xx]?|0\d{2,4}[- ]\d{3,4}[- ]?\d{3,4}|0\d(?:[-. ]\d\d){4}|\(\d\d\) ?\d{4,5}-\d{4}"
    r"|[一-鿿]+(?:[路街巷村]|小区)(?:\d+(?:[号组栋室楼]|单元)+)+"
    rf"|\d+ (?:[A-Z][a-z]+ ){{1,3}}{_STREET_TYPE}"
)
_NUMBER_LABEL = (
    r"(?:电话|電話|手机|座机|微信|护照|证件|[账帐卡]号|\b(?i:tel|phone|mobile|call|qq|ssn|passport))"
    r"[号码:. ]{0,4}"
)
_LABELED_NUMBER = r"[A-Z]{0,2}\d(?:[- ]?\d){6,}[Xx]?"
_BARE_CODE = r"^[A-Za-z]*\d+$"
_PHONE_DIGITS = re.compile(
    r"(?!(19|20)?\d\d[01]\d[0-3]\d[0-2]\d(\d\d)*$)"  # a date and its time
    r"(?!1\d{9}$|1\d{12}$)"  # seconds or milliseconds since 1970
    r"([06-9]\d{8}|\d{10,13})"
)
_PHONE_PUNCTUATION = re.compile(r"^'|\.0$|[() ]|(?<=\d)[-/]|\.(?=\d\d\.)|(?<=\.\d\d)\.")
_MAX_PHONE_LENGTH = 30
_NUMBER_HEADER = re.compile(
    r"身份证|身份證|证件号|护照|电话|電話|手机|联系方式|银行卡|卡号|[账帐]号|微信|邮箱"
    r"|\b(phone|t[eé]l[eé](ph|f)on\w*|tel|mobile|cell|contact|qq|wechat|e ?mail)\b"
    r"|\b(ssn|passport|iban|sfzh|sfzjh|lxdh|sjh)\b"
    r"|\b(national|citizen|resident|identity) ?(id|number|no|card)|\bid ?(card|number)"
    r"|\b(bank|card|account) ?(card|account|number|no)\b|social security"
)
_ADDRESS_HEADER = re.compile(r"地址|住址|住所|\b(address|addr|street)\b")
_ENROLLMENT_HEADER = re.compile(r"一卡通|学籍|(?<![a-z])id\b|\b(roll|matr[ií]|regist)")
_NON_PHONE_HEADERS = (
    _ENROLLMENT_HEADER,
    vocabulary.AMOUNT,
    vocabulary.IDENTIFIER,
    vocabulary.HOUSEHOLD,
    vocabulary.COLLEGE,
    vocabulary.CODE,
)
_EMPTY_VALUES = vocabulary.UNKNOWN_NUMBER | vocabulary.NO


def is_private(header: str, sample: list[str], *, trust_digits: bool = False) -> bool:
    """Judged by a `sample` of the cells that are not blank.

    A header alone is not enough: "phone" may count handsets and "address" may say "rural".
    With `trust_digits`, bare digits are not taken for phones merely for their length.
    """
    counts = Counter(cell for cell in sample if cell.casefold() not in _EMPTY_VALUES)
    if not counts:
        return False
    cells = pc.utf8_normalize(pa.array(list(counts)), "NFKC")

    def get_match_share(pattern: str) -> float:
        matches = np.asarray(pc.match_substring_regex(cells, pattern))
        return float(np.average(matches, weights=list(counts.values())))

    is_varied = len(counts) > min(12, counts.total() / 2)
    if get_match_share(_PRIVATE_CELL) >= 0.3 or (is_varied and get_match_share(_ADDRESS) >= 0.5):
        return True
    if is_varied and not trust_digits and _are_phones(header, cells.to_pylist()):
        return True
    if vocabulary.matches_header(_NUMBER_HEADER, header):
        return get_match_share(r"^[^.]*(?:[\d*][- ]?){6}|[Ee]\+\d|@|^[A-Za-z]\w*\d{2}") >= 0.3
    if vocabulary.matches_header(_ADDRESS_HEADER, header):
        return is_varied and get_match_share(r"\D.{5}|[一-鿿]{3}") >= 0.3
    return False


def _are_phones(header: str, distinct_cells: list[str]) -> bool:
    """Long numbers of one length that end in any digits. Amounts vary in length, or are round."""
    if any(vocabulary.matches_header(pattern, header) for pattern in _NON_PHONE_HEADERS):
        return False
    stripped = (
        _PHONE_PUNCTUATION.sub("", cell) for cell in distinct_cells if len(cell) < _MAX_PHONE_LENGTH
    )
    numbers = [digits for digits in stripped if _PHONE_DIGITS.fullmatch(digits)]
    # No amount begins with a zero, so such numbers may be of any length.
    length_counts = Counter(0 if digits[0] == "0" else len(digits) for digits in numbers)
    endings = {digits[-2:] for digits in numbers}
    has_one_length = max(length_counts.values(), default=0) > 0.7 * len(distinct_cells)
    return has_one_length and len(endings) > min(30, max(2, len(numbers) / 2))


def mask_private_values(text: pd.Series[str], *, keep_codes: bool = True) -> pd.Series[str]:
    """`text` with each private number, e-mail address and street address replaced by `***`.

    With `keep_codes`, only the unambiguous formats are masked in a column of bare codes. A cell in
    which something is masked is also normalized to NFKC, and every other cell is unchanged.
    """
    encoded = pa.array(text, pa.large_string())
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    encoded = encoded.dictionary_encode()
    cells = pc.utf8_normalize(encoded.dictionary, "NFKC")
    code_share = pc.mean(pc.match_substring_regex(cells, _BARE_CODE).take(encoded.indices)).as_py()
    is_code_column = keep_codes and len(text) > 1 and (code_share or 0) > 0.8
    private = _PRIVATE_VALUE if is_code_column else f"{_PRIVATE_VALUE}|{_PRIVATE_IN_REMARK}"
    # The prefix excludes the fraction of a decimal number, but not `Tel.` or `No.`.
    pattern = rf"(?:({_NUMBER_LABEL}){_LABELED_NUMBER}|(^|[^\d.]\.*)(?:{private}))($|\D)"
    has_match = pc.match_substring_regex(cells, pattern)
    if not pc.any(has_match).as_py():
        return text
    # Twice, since one match consumes the separator that precedes the next.
    for _pass in range(2):
        cells = pc.replace_substring_regex(cells, pattern, r"\1\2***\3")
    cells = pc.if_else(has_match, cells, encoded.dictionary).take(encoded.indices)
    return pd.Series(pd.array(cells, dtype="str"), index=text.index, name=text.name)
