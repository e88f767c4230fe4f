pytest_plugins = ["pytester"]

# This example is meant to fail. Name it on the command line to see how.
collect_ignore = ["examples/draft.dog.yaml"]
