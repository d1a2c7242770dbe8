"""A package, so that Playwright and its event loop end before other tests run."""
