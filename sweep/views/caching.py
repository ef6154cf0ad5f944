from sweep.store.remembering import remembering  # noqa: F401
