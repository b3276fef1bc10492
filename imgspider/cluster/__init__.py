"""The same crawl on Ray: split the list by site, crawl each part in a task, then find duplicates across parts."""
