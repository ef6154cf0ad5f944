import pkgutil

from sweep import analysis


def test_no_folder_hides_a_public_function():
    """Importing a submodule sets it as an attribute of its package, in place of any function of that name."""
    submodules = {module.name for module in pkgutil.iter_modules(analysis.__path__)}
    assert submodules and not submodules & set(analysis.__all__)
