"""The spider: seeds in, requests and items out."""
