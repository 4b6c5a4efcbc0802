"""Tables as blocks of rows, in and out.

registry        every format, with its extensions and magic bytes
protocols       what a format's reader and writer must do
reader          `TableReader`: any source as blocks of columns, found by name
shared_blocks   many tables as one stream of blocks
cell_limits, progress, sink   what all formats share
csv/, parquet/  the formats themselves
"""
