"""The parts of the Content review page."""
