"""Reports of runs: for a terminal, for GitHub, and as files for other programs."""
