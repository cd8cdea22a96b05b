"""The widget in a real Jupyter. This is a package so that its fixtures end with its tests."""
