"""`lookalike vectors`."""

COMMANDS = ()
