"""Verifiers that are models."""
