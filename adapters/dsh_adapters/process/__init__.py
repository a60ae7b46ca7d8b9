"""Child processes, their output and their temporary folders."""
