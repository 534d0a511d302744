"""What runs on the workers. It is sent with each job, and imports nothing from the rest of this package."""
