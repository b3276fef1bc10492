"""Report on, export and search finished output. Nothing here crawls."""
