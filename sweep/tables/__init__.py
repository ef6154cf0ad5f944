"""Reads a user's table, from a file or from memory, into inputs and labels."""

from sweep.parsing.reading import Reading
from sweep.tables.reader import read_new_rows, read_table, split_new_rows
from sweep.tables.table import Schema, Table

__all__ = ["Reading", "Schema", "Table", "read_new_rows", "read_table", "split_new_rows"]
