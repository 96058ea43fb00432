"""Speed, memory and quality, each against a peer in the same run. See docs/benchmarks.md."""
