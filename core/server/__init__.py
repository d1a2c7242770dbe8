"""The HTTP layer in front of the dashboard: access control, sign-in and downloads."""
