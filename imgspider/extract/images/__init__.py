"""The pictures that a page declares, shows or hides in scripts, and their licences."""
