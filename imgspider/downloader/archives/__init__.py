"""Web archives: answer requests from WARC and WACZ files, and record what is fetched as WARC."""
