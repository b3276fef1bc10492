"""What /metrics reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("imgspider_http_requests", "HTTP requests.", ["route", "status"], registry=registry)
        self.seconds = Histogram("imgspider_http_request_seconds", "Time to answer.", ["route"], registry=registry)
        self.previews = Counter("imgspider_previews", "Previews given.", ["cache", "outcome"], registry=registry)
        self.active = Gauge("imgspider_active_lookups", "Links being fetched now.", registry=registry)
        self.lost_thumbnails = Counter("imgspider_lost_thumbnails", "Pictures lost.", ["cause"], registry=registry)
        for cause in ("not_fetched", "not_stored", "deleted", "not_found"):
            self.lost_thumbnails.labels(cause)
