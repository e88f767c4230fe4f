"""What is kept between runs: captured bytes, the ledger and lock files."""
