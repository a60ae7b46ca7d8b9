"""A harness on stdin and stdout: one JSON request per line, one JSON response per line.

Judge it with:  pytest --impl="cmd:python stdio_harness.py"
"""

import os
import sys


def main() -> None:
    # Keep the real stdout for responses. Whatever the store prints, even on import, goes to stderr.
    wire = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # which is not buffered
    from dispatcher import respond

    for line in sys.stdin.buffer:
        if line.strip():
            wire.write(respond(line) + b"\n")
            wire.flush()  # or the suite waits for a response that sits in this buffer


if __name__ == "__main__":
    main()
