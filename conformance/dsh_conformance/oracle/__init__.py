"""The only place where the protocol's rules live. It does no I/O. Start reading at `walk.judge`."""
