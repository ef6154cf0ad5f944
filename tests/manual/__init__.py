"""The tools with which test_manual.py reads and follows the manual's pages."""
