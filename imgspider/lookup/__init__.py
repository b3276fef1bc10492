"""One link at a time, for a caller who waits: the engine of the Python API and of the service."""
