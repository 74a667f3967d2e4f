"""What the stored values mean: dtypes, producers, the op, and the blob in its context."""
