"""Draws building_changes.png from Bonn's buildings (see test/reference/README.md). Needs python3-matplotlib.

Usage: SHOAL_DATA=/path/to/data scripts/with-server /usr/bin/python3 docs/images/draw_changes.py
"""

import os
import subprocess
from pathlib import Path
from typing import Any

from draw import BLUE, GREEN, GREY, ORANGE, fill, rows
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.patches import Patch

DATABASE = "bonn"
WEST, SOUTH, EAST, NORTH = WINDOW = 364270, 5624500, 364540, 5624740
IN_WINDOW = f"ST_MakeEnvelope{WINDOW}"
COLOURS = {
    "same": GREY,
    "moved": "#e9b82c",
    "reshaped": "#8d6bb8",
    "split": BLUE,
    "merged": "#3cc3d6",
    "regrouped": "#8a5a3c",
    "gone": ORANGE,
    "new": GREEN,
}
DISPLACE = """
    CREATE EXTENSION pg_shoal;
    CREATE TABLE cadastre AS
    SELECT id, ST_Translate(geom, 8 * cos(angle), 8 * sin(angle)) AS geom
    FROM sample.auerberg_alkis, ST_Centroid(geom) AS centre,
         LATERAL (SELECT ST_X(centre) / 300 + ST_Y(centre) / 450) AS turned (angle)"""


def compare_sources() -> None:
    """Run the example on OpenStreetMap and the displaced cadastre."""
    subprocess.run(["createdb", DATABASE], check=True)
    psql = ["psql", "-Xq", "-vON_ERROR_STOP=on", "-d", DATABASE]
    subprocess.run([*psql, "-f", "load.sql", "-c", DISPLACE], check=True, cwd=os.environ["SHOAL_DATA"])
    layers = ["-va=sample.auerberg_osm", "-vb=cadastre"]
    subprocess.run([*psql, *layers, "-f", "examples/building_changes.sql"], check=True)


def parts_in_window(table: str) -> list[dict[str, Any]]:
    """Return the rows of a table once for each of their polygons that reaches into the window."""
    parts = f"SELECT layer.*, part.geom AS part FROM {table} AS layer, ST_Dump(geom) AS part"
    return rows(DATABASE, f"{parts} WHERE part.geom && {IN_WINDOW}")


def draw_offset(axes: Axes) -> None:
    """Lay both sources over each other, with an arrow for the offset of each group."""
    for row in parts_in_window("sample.auerberg_osm"):
        fill(axes, row["part"], facecolor=GREY, edgecolor="white", linewidth=0.5)
    for row in parts_in_window("cadastre"):
        fill(axes, row["part"], facecolor="none", edgecolor=BLUE, linewidth=0.5)
    arrows = rows(
        DATABASE,
        "SELECT ST_X(centre) AS x, ST_Y(centre) AS y, dx, dy"
        " FROM building_changes, ST_Centroid(geom) AS centre"
        f" WHERE change = 'same' AND ST_Area(geom) > 50 AND centre && {IN_WINDOW}",
    )
    columns = ([arrow[name] for arrow in arrows] for name in ("x", "y", "dx", "dy"))
    axes.quiver(*columns, angles="xy", scale_units="xy", scale=1, width=0.004, zorder=2)
    handles = [Patch(color=GREY, label="a"), Patch(facecolor="none", edgecolor=BLUE, label="b")]
    axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    axes.set_title("Two sources, and the offset that was found", y=1)


def draw_changes(axes: Axes) -> None:
    """Map the groups by their change."""
    for row in parts_in_window("building_changes"):
        fill(axes, row["part"], facecolor=COLOURS[row["change"]], edgecolor="white", linewidth=0.5)
    handles = [Patch(color=colour, label=change) for change, colour in COLOURS.items()]
    axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False)
    axes.set_title("The changes that remain", y=1)


def main() -> None:
    """Save both maps side by side."""
    compare_sources()
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 5.3), layout="constrained")
    for axes, draw in zip(panels, (draw_offset, draw_changes), strict=True):
        draw(axes)
        axes.set(aspect="equal", xlim=(WEST, EAST), ylim=(SOUTH, NORTH))
        axes.axis("off")
    figure.savefig(Path(__file__).with_name("building_changes.png"), dpi=110)


if __name__ == "__main__":
    main()
