"""From features to the Samples that fitting stages see."""
