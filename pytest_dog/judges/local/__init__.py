"""A llama-server of our own, for judges that have a `gguf`."""
