"""Everything between a request and the wire: the address guard, caps, politeness and the browser."""
