import gc


def pytest_collection_finish():
    """Keep the garbage collector off the collected tests. Each nested pytest run would search them all."""
    gc.collect()
    gc.freeze()
    # Transcripts are many small objects, and the default spends a fifteenth of the time on them.
    gc.set_threshold(50_000)
