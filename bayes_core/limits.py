"""The stated limits. Past one, work is refused before it can exhaust memory."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_VALUES = 1_500_000  # distinct values of one category column, or words of one text column
MAX_GROUPS = 2_000_000  # of one coin
MAX_TABLE_CELLS = 40_000_000  # distinct values x classes, over all columns of a model
MAX_CELL_BYTES = 1 << 20
MAX_NUMBER = 1e100  # squares and their sums stay finite
MAX_COUNT = 10**15  # sums of counts stay exact in a float
