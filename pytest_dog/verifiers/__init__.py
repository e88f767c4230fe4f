"""What scripts and judges share: questions, answers, threads and processes."""
