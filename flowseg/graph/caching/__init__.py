"""What identifies a result, and the stores that keep it."""
