"""The values of a workflow's `type` key that have a known Mercer basis."""
