"""The image pipeline: all image traffic, filtering and deduplication."""

from imgspider.pipelines.images.pipeline import ImagePipeline

__all__ = ["ImagePipeline"]
