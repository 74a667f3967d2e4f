"""Why the compiler placed an op on AICPU, and which flags of atc would move it."""
