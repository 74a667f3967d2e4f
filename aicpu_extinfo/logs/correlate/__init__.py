"""From events to failures: which lines are about the same one."""
