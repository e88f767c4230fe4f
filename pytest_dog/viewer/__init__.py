"""The page that shows runs: saved as a report, or served by `dog view`."""
