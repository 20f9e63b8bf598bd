"""The programs of a task's solution and of its named mistakes."""
