"""Running a Plan."""
