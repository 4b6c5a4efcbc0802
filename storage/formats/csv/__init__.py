"""CSV, as people really save it.

Reading goes from `text` (bytes to UTF-8 chunks of whole rows) through `header`, `footer` and `parsing` (chunks to
cells, under a `dialect`) to `notation` (numbers as people write them). `reading` joins those steps.
"""
