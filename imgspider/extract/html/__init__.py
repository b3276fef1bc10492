"""A page as a tree: its parts, its links, and what stands in front of it."""
