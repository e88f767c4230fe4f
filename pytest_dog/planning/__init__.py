"""Turns a graph into questions about captured files. It asks no verifier."""
