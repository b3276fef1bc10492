"""Everything between a request and the network: the address guard, body limits, host limits and the browser."""
