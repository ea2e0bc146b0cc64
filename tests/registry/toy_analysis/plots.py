from omidient.plotting.canvas import plot

from . import tables


@plot(tables.spread)
def spread(canvas, table):
    canvas.panels()[0].bar(table["dimension"], table["sd"])
