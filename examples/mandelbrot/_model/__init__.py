"""What is asked for and what comes out: views, recipes and counts."""
