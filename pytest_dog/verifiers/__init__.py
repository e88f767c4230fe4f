"""What gives verdicts: scripts, Python checks and model judges."""
