"""Long simulation studies, run apart from the tests."""
