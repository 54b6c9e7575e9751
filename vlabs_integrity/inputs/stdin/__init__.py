"""The valid inputs of a stdin task, inferred from its tests, its prompt and the way its reference reads."""
