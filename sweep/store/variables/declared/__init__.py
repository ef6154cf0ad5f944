"""The declarations of the variables. Each file lists some as `VARIABLES`, and the registry finds the files itself.

`sweep.bounds.setting.Setting` defines the symbols in their long names.
"""
