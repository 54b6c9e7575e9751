"""The code of the fork server and its children.

These modules are sent to the server as source, so that it can run where this package isn't installed.
They import nothing but the standard library and each other.
"""
