"""Python functions on the grid: calls go out pickled, in batches, and their results come back as data."""
