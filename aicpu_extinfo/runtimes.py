"""Huawei's parsers, whose verdicts we reproduce."""

from typing import Final, Literal

Runtime = Literal["ge", "device", "ge-2020"]

GE: Final = "ge"  # the host's parser in CANN's graph engine, 2026
DEVICE: Final = "device"  # the parser of the native AICPU kernels, 2026
GE_2020: Final = "ge-2020"  # the host's parser, November 2020

RUNTIMES: tuple[Runtime, ...] = (GE, DEVICE, GE_2020)
HOSTS: tuple[Runtime, ...] = (GE, GE_2020)
CURRENT: tuple[Runtime, ...] = (GE, DEVICE)  # a blob must pass both to run
