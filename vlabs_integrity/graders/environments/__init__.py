"""Playing scripted replies through an installed verifiers environment."""
