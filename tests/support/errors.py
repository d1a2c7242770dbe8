"""Assertions about user errors that do not depend on their wording."""

from contextlib import contextmanager

import pytest


@contextmanager
def raises_user_error(error_type, identifier, *, naming=""):
    """Expect an `error_type` with `identifier`, whose message contains the value `naming`."""
    with pytest.raises(error_type) as raised:
        yield raised
    assert raised.value.identifier == identifier
    assert naming in str(raised.value)
