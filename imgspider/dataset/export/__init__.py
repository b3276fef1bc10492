"""`imgspider export`: the kept images as a dataset."""
