"""The records' JSON Schemas. They are derived from the items, and shipped as files for other languages."""
