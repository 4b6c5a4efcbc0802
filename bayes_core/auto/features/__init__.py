"""What the models see of the columns. No class is looked at to define a feature."""
