"""The teams that the tutorials import."""
