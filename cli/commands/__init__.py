"""One function for each command. Its signature is the command's flags."""
