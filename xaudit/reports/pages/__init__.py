"""report.html and rate.html. Python works out all that they show, and static/ draws it."""
