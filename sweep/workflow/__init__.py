"""What a sweep is asked to compute: the workflow file, checked and resolved."""
