"""A summary activity in a course: its rules, its learners' attempts, and their grades."""
