"""Spider arguments and settings, validated once."""
