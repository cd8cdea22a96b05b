"""The environment, its agents and the steps that they take on the event loop."""
