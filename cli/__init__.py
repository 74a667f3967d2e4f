"""The `extinfo` command: read the input, call the library, show the answer."""
