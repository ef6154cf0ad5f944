import pytest

from tests.browser import Visit, chromium
from tests.stores import crowd, cube, grouped, lone, troubled, unstarted  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, so it must not outlive the tests that use it.
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """A tab whose console must stay clean, and which may show no dialog."""
    visit = Visit(browser)
    visit.page.on("dialog", lambda dialog: (visit.complaints.append(dialog.message), dialog.dismiss()))
    yield visit
    visit.page.close()
    assert visit.complaints == []
