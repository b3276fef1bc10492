"""Addresses: how they are parsed, whose they are, and which may be reached."""
