"""Bytes to fields and image candidates. No Scrapy and no network."""

from imgspider.extract.page import Page, extract

__all__ = ["Page", "extract"]
