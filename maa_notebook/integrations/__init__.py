"""Connections to other programs. Each is an extra, which loads on first use."""
