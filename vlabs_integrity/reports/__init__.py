"""A finished run, told to a person: in the terminal, and as one HTML page."""
