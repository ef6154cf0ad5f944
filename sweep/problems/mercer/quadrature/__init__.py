"""Integrating a target against a basis."""
