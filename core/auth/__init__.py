"""Users, roles, accounts and sign-in sessions."""
