"""Link previews and polite image harvesting, on Scrapy."""

__version__ = "0.1.0"
