"""Lets `python -m sweep` run the `sweep` command."""

from sweep.commands import main

main()
