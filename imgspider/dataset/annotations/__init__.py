"""What a model says of each kept picture: its embedding, and the columns that `annotate` adds."""
