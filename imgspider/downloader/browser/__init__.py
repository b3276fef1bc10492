"""Pages that are run in Chromium, behind the same guard as every other request."""
