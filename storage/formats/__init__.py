"""Tables as blocks of rows, in and out."""
