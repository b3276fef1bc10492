"""`imgspider report`: one static page about a run."""
