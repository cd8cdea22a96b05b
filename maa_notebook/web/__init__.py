"""The console: the widget's front end as a web page, and a protocol for outside programs."""
