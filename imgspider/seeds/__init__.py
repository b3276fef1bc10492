"""What a crawl starts from: lists of links, and an earlier run's failures."""
