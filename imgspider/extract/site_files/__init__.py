"""What a site publishes beside its pages: sitemaps, feeds, oEmbed replies and opt-outs."""
