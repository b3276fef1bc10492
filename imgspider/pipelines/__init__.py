"""Item pipelines: fetch the images, pick the thumbnail, write the records."""
