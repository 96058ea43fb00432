"""What pipelines/bands.yaml needs besides the stages of `colours`."""
