"""The version of the package, and of what it stores."""

__version__ = "0.1.0"

FORMAT_VERSION = 1

RUN_SETTINGS = "run.json"
"""The file that makes a folder a run folder."""
