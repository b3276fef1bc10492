"""The spider: requests out, items in."""
