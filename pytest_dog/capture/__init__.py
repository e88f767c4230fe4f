"""Finds the files that a goal names, and takes immutable copies of them."""
