"""From labels to better labels, whichever method gave them."""
