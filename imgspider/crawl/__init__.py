"""The crawl: it hands out pages, records what each one shows, and settles the run at its end."""
