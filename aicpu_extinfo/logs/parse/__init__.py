"""From entries to events: what each entry says, and of which process."""
