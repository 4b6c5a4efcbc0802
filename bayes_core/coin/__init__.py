"""Yes/no rates: their tallies, priors, posteriors and comparisons."""
