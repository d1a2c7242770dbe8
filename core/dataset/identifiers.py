"""Comparing student identifiers regardless of letter case and character width."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def fold_identifiers(identifiers: pd.Series[str]) -> pd.Series[str]:
    """Keys that are equal for identifiers that differ only in letter case or width."""
    keys = pc.utf8_lower(pc.utf8_normalize(pa.array(identifiers, pa.large_string()), "NFKC"))
    return pd.Series(pd.array(keys, dtype="str"), index=identifiers.index)


def match_identifiers(identifiers: pd.Series[str], known: pd.Series[str]) -> pd.Series[str]:
    """Each of `identifiers` as `known` spells it, or unchanged if `known` lacks it.

    An exact match takes precedence, and otherwise the last match in `known`.
    """
    spellings = known.set_axis(pd.Index(fold_identifiers(known)))
    spellings = spellings[~spellings.index.duplicated(keep="last")]
    matched = fold_identifiers(identifiers).map(spellings).astype("str")
    return identifiers.mask(matched.notna() & ~identifiers.isin(known), matched)


def match_identifier(identifier: str, known: pd.Series[str]) -> str:
    """`match_identifiers` for a single identifier."""
    if known.eq(identifier).any():
        return identifier
    key = fold_identifiers(pd.Series([identifier], dtype="str")).iloc[0]
    matches = known[fold_identifiers(known) == key]
    return str(matches.iloc[-1]) if len(matches) else identifier
