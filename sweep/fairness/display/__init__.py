"""Shows an audit as tables and sentences."""
