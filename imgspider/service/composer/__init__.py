"""The page for composing and saving links by hand."""
