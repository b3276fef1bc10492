"""What is true of one site: the rules that ship for large platforms, and a user's own."""
