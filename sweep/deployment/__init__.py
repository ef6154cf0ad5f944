"""Saves a fitted model as a description that holds no code, and predicts from it, with conformal intervals.

The subclasses of `Part` are the file's format, which `docs/model-file.md` describes. Every release must read what an
earlier one wrote, so a field is never renamed, removed or given a new meaning.
"""
