"""Two ways to show a whole store: a live dashboard in the browser, and a report in one HTML file."""
