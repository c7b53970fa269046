"""`lookalike remove`."""

COMMANDS = ()
