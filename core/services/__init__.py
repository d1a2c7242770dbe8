"""What a user can do. Each public function that takes a study also takes the user.

It checks the user's role, and returns only the students of the user's college, if they have one.
An `expected_version` is the record's version when its form was first shown. The write raises
`ConflictError` if the stored version differs. None, for a caller with no form, skips the check.
"""
