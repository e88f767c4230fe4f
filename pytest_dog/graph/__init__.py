"""Graphs of goals: the model, its two file forms, validation and settling."""
