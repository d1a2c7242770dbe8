"""An invented university, for trying Tierwise without real students."""
