"""Tables and pictures of labels, for people."""
