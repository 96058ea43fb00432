"""From YAML to a Spec, and back."""
