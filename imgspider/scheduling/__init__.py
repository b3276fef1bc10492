"""The queue of pages, and the orders in which it hands them out."""
