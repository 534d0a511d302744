"""A job for each new file in a folder. It follows the same rules as cli/watch, and shares its history."""
