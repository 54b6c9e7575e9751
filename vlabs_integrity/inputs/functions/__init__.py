"""The valid inputs of a function task, inferred from its tests, its prompt and its reference."""
