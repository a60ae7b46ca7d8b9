"""What a store holds and what a call asks of it. Nothing here names a clause."""
