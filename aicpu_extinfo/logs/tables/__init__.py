"""What the words of a log mean. Each engine, field, pattern and code is one entry here."""
