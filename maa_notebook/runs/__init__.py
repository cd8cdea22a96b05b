"""Runs as data: log files, forks, replay, sweeps and tables."""
