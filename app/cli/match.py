"""`lookalike match`."""

COMMANDS = ()
