"""Finding inputs, and telling what they hold without parsing them.

source        `Source` and `Identity`: all that code outside storage knows of an input
finding       from patterns and stored locations to sources
counted_file  `CountedFile`: a source as a model counted it
identity      how sources relate to each other, to counted files and to a ledger
arrivals      which sources are still being written
errors        mistakes in one source, and faults of its store
file_source, file_search, locations   the file, as a kind of source
left_out      which names a search passes over, and what it says of them
remote_path, remote_files, store_faults   a file behind a URL, and the faults on the way to it
"""
