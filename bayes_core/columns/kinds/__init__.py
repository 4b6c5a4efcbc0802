"""One module for each kind of column. `registry.py`, in the folder above, lists them."""
