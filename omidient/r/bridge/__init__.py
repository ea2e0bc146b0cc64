"""The Python half of the R package, which R runs as a process of its own: see `worker`."""

# The R package refuses any other number. Raise it when a record or a signature in this package changes.
PROTOCOL = 4
