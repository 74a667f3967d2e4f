"""The lines that CANN did not write. They are quoted with their numbers, and nothing is concluded from them."""
