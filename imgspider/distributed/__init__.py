"""One crawl on several machines."""
