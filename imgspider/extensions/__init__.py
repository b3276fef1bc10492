"""Scrapy extensions: tell people and programs how a run is going, and how it went."""
