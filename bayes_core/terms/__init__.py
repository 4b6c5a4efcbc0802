"""The terms that a classifier adds up. Each scores, words and exports itself."""
