"""Several workers that share one queue in Redis."""
