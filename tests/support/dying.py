"""`python dying.py MODULE:FUNCTION N CONSTANTS ARGUMENTS...` runs lookalike, and is killed as the Nth call ends."""

import itertools
import json
import os
import pkgutil
import signal
import sys


def command(function, call=1, **constants):
    """The constants are set in the function's module."""
    return sys.executable, __file__, function, str(call), json.dumps(constants)


if __name__ == "__main__":
    from app.cli.main import main

    (module, _, path), fatal_call = sys.argv.pop(1).partition(":"), int(sys.argv.pop(1))
    vars(pkgutil.resolve_name(module)).update(json.loads(sys.argv.pop(1)))
    holder, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{holder}")
    original, calls = getattr(owner, name), itertools.count(1)

    def fatal(*arguments, **options):
        result = original(*arguments, **options)
        if next(calls) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, fatal)
    main()
