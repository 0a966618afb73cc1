"""The processes. Settings are read and parts are wired here alone."""
