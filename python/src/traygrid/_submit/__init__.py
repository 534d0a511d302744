"""From what a user gives to a job on the master."""
