"""Pages as their readers get them: with their includes, titles, pictures and gaps."""
