"""From failures to the answer: incidents, advice, and the order in which to read them."""
