"""What pipelines are made from, and what is attached to them: reports, scores and models."""
