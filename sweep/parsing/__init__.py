"""Checking what users write: tables of keys, arithmetic expressions, and references to their own code."""
