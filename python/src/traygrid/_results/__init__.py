"""Following a job, and taking what it has made."""
