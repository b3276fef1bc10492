"""What to fetch next, and what is remembered: within a crawl, across a crash, between nights and between workers."""
