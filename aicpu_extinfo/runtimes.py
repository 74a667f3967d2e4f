"""The upstream parsers whose verdicts we reproduce."""

GE = "ge"  # the host's handler in CANN's graph engine, 2026
DEVICE = "device"  # the native AICPU kernels' parser, 2026
GE_2020 = "ge-2020"  # the host's handler, November 2020

RUNTIMES = (GE, DEVICE, GE_2020)
HOSTS = (GE, GE_2020)
CURRENT = (GE, DEVICE)  # a blob must pass both to run
