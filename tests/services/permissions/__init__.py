"""Who may call each service. `test_access.py` reads every module of this package.

A module has `SERVICES`, which maps a permission to the names of services. It may define
`make_PARAMETER(context)` for a parameter that `test_access.CallContext` has no value for.
"""

# Whether the call is allowed for: a member, a member of another college, an analyst.
ANALYST = (False, False, True)
ANY_USER = (True, True, True)
NOT_OTHER_COLLEGE = (True, False, True)
