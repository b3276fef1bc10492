"""One module for each field of a preview, each with its table of rules."""
