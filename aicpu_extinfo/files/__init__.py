"""Files as such: their kind, compression and archives, folders, and searches in constant memory."""
