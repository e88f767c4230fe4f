"""`dog view`: a read-only server for the page in `pytest_dog.reports`."""
