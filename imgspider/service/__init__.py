"""The preview service and the link composer."""
