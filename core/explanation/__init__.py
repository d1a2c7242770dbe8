"""Why a student got their suggestion, and what would change it."""
