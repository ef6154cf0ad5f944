from tests.stores import crowd, cube, grouped, lone, troubled, unstarted  # noqa: F401
