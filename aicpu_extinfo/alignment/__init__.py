"""Why the offsets of a blob do not add up, and the blob that its writer meant."""
