"""Users' tables, from files as people save them to a matrix of inputs and a vector of labels."""

from sweep.tables.options import Reading
from sweep.tables.table import Schema, Table, read_new_rows, read_table, split_new_rows

__all__ = ["Reading", "Schema", "Table", "read_new_rows", "read_table", "split_new_rows"]
