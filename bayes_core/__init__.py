"""The maths: tallies, naive Bayes, coins and metrics."""
