"""Publishing an output whole, or not at all.

destination       `Destination`: where scored rows go, and the steps by which they get there
naming            from an output's name or template to a destination
overwriting       what an output may replace
authorship        who wrote a file, by its `fingerprints` and `hallmarks`
file_destination  the file, as a kind of destination
whole_file        files that appear whole, also for reports and exports
"""
