"""Tables and point layers, read into records."""
