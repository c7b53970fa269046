"""python -m benchmarks.duplicates recall PHOTOS OTHERS... | floods"""

import argparse
from pathlib import Path

from benchmarks.duplicates import floods, recall

parser = argparse.ArgumentParser(description=__doc__)
commands = parser.add_subparsers(required=True)

command = commands.add_parser("recall", description=recall.__doc__)
command.add_argument("photos", type=Path)
command.add_argument("others", type=Path, nargs="*")
command.add_argument("--most", type=int, help="edit only this many of the photos")
command.add_argument("--released", type=Path, metavar="CHECKOUT", help="also measure this checkout of 0.1.0")
command.add_argument("--pairs", action="store_true", help="name the other pairs that were grouped")
command.set_defaults(run=recall.run)

command = commands.add_parser("floods", description=floods.__doc__)
command.add_argument("--frames", type=int, default=100_000)
command.add_argument("--copies", type=int, default=50_000)
command.add_argument("--sample", type=int, default=300, help="how many of each part to prove")
command.set_defaults(run=floods.run)

arguments = vars(parser.parse_args())
arguments.pop("run")(**arguments)
