"""What the suite does to the processes and files of a store, beside sending it calls."""
