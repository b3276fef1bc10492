"""`imgspider forget`: take a link, a site or an image out of all that holds it."""
