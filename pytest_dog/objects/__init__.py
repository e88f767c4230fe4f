"""What is judged: finding files, capturing them, and showing them to a judge."""
