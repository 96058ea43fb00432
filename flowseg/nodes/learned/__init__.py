"""Features from a network that was trained without labels. They need the `learned` extra."""
