"""`python -m sweep`."""

from sweep.commands import main

main()
