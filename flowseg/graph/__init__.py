"""The engine: node declarations, pipeline files, checks, execution and the cache."""
