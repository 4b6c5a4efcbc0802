"""The kinds of column, one module each, and how a column's kind is inferred."""
