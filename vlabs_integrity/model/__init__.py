"""Frozen data, options and errors. Every other package builds on this one."""
