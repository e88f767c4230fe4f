"""Runs graphs: a driver that owns the queue, budget and store, and executors that verify."""
