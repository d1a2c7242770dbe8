"""The keys and dataclasses of everything that a study stores."""
