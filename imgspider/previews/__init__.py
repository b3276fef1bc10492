"""From a response to a ParsedPage, and from that to items and further requests."""
