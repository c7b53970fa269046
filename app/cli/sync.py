"""`lookalike sync`."""

COMMANDS = ()
