"""Fresh inputs: what a task's valid inputs look like, and how to make more of them."""
