"""Whether two tables hold the same observations, told from small sketches of their whole rows.

row_hashes    a hash of each column's cells, the same in any format
sketching     from a block of rows to its sketch
sketch        what is kept of a table, and how sketches add up
order         how much a run of rows proves
overlap       the verdict on two sketches
candidates    which of many sketches are worth comparing
"""
