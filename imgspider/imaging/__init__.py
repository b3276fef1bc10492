"""Size, filter, rank, crop and hash pictures. No Scrapy and no network."""
