"""From the cells of one column to values, numbers and words."""
