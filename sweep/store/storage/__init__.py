"""The folder or S3 prefix that holds a store: its files, its faults and its lock."""
