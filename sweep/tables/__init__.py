"""Reads a user's table, from a file or from memory, into inputs and labels."""

from sweep.parsing.reading import Reading
from sweep.tables.new_rows import NewRows, read_new_rows, read_test_table
from sweep.tables.reader import read_table
from sweep.tables.schema import Schema
from sweep.tables.table import Table

__all__ = ["NewRows", "Reading", "Schema", "Table", "read_new_rows", "read_table", "read_test_table"]
