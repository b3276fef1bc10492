"""The same crawl on Ray: split the list by site, crawl each part in a task, then find duplicates across parts.

What Ray's workers import stays clear of Scrapy, which would cost each a second and 60 MB.
"""
