"""Running a plan on many cases, here or in workers, for every command that reads pictures."""
