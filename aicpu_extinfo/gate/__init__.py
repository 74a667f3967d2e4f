"""The work of `extinfo validate`: settings, baselines, and checking files and folders under them."""
