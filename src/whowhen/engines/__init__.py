"""The engines. Each module has a `Settings` dataclass and `load(settings, options)`."""
