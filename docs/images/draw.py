"""Draws the pictures in this folder from the examples' output. Needs python3-matplotlib.

Usage: scripts/with-server /usr/bin/python3 docs/images/draw.py
"""

import json
import subprocess
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

GREY, BLUE, ORANGE, GREEN = "#d9dde1", "#2f7ec2", "#e4672e", "#3aa27a"
HALO = withStroke(linewidth=2.5, foreground="white")


def run_example(name: str) -> None:
    """Run an example in a new database of the same name."""
    subprocess.run(["createdb", name], check=True)
    subprocess.run(
        ["psql", "-Xq", "-d", name, "-f", f"examples/{name}.sql"], check=True, stdout=subprocess.DEVNULL
    )


def rows(database: str, query: str) -> list[dict[str, Any]]:
    """Return a query's rows, with geometries as GeoJSON."""
    command = ["psql", "-XAt", "-d", database, "-c", f"SELECT json_agg(r) FROM ({query}) AS r"]
    result: list[dict[str, Any]] = json.loads(subprocess.check_output(command))
    return result


def fill(axes: Axes, polygon: dict[str, Any], **style: object) -> None:
    """Fill a polygon's outer ring."""
    axes.fill(*zip(*polygon["coordinates"][0], strict=True), **style)


def draw_boundary_changes(axes: Axes, database: str) -> None:
    """Map the counties by what became of them."""
    colours = {"same": GREY, "redrawn": BLUE, "merged": ORANGE, "only old": GREEN, "only new": GREEN}
    # Largest first, so that cities are painted over the counties around them.
    for row in rows(
        database,
        "SELECT change, part.geom FROM boundary_changes, ST_Dump(ST_Transform(geom, 3968)) AS part"
        " ORDER BY ST_Area(part.geom) DESC",
    ):
        fill(axes, row["geom"], facecolor=colours[row["change"]], edgecolor="white", linewidth=0.5)
    legend = {"same": GREY, "redrawn": BLUE, "merged": ORANGE, "unmatched": GREEN}
    axes.legend(
        handles=[Patch(color=c, label=name) for name, c in legend.items()], loc="upper left", frameon=False
    )
    axes.set(aspect="equal", title="Virginia's counties and cities: a coarse old layer against that of 2016")
    axes.axis("off")


def draw_hot_spots(title: str, axes: Axes, database: str) -> None:
    """Map the towns, with a hull around each cluster."""
    colours = pyplot.get_cmap("Dark2").colors[:7]
    towns = rows(database, "SELECT cluster_id, ST_Transform(geom, 3035) AS geom FROM clustered_cities")
    axes.scatter(
        *zip(*(town["geom"]["coordinates"] for town in towns), strict=True),
        c=[
            "#aab1b8" if town["cluster_id"] is None else colours[town["cluster_id"] % len(colours)]
            for town in towns
        ],
        s=3,
        linewidths=0,
    )
    for spot in rows(
        database, "SELECT cluster_id, ST_Transform(hull::geometry, 3035) AS hull FROM hot_spots"
    ):
        fill(axes, spot["hull"], color=colours[spot["cluster_id"] % len(colours)], alpha=0.3, linewidth=0.8)
    for spot in rows(
        database,
        "SELECT around, ST_X(ST_Centroid(outline)) AS x, ST_YMin(outline) AS y"
        " FROM hot_spots, ST_Transform(hull::geometry, 3035) AS outline"
        " WHERE around IN ('Berlin', 'Brussels', 'Budapest', 'City of London', 'Milano', 'Paris', 'Warsaw')",
    ):
        axes.annotate(
            spot["around"], (spot["x"], spot["y"]), ha="center", va="top", size=8, path_effects=[HALO]
        )
    axes.set(aspect="equal", xlim=(3.0e6, 5.5e6), ylim=(2.38e6, 3.82e6))
    axes.set_title(title)
    axes.axis("off")


def draw_regimes(axes: Axes, database: str) -> None:
    """Plot each day's range of temperature in the colour of its regime."""
    for regime, (label, colour) in enumerate({"cold": BLUE, "mild": GREEN, "warm": ORANGE}.items(), start=1):
        days = rows(database, f"SELECT * FROM regimes WHERE regime = {regime}")
        axes.vlines(
            [date.fromisoformat(day["day"]) for day in days],
            [day["temp_min"] for day in days],
            [day["temp_max"] for day in days],
            color=colour,
            label=label,
            linewidth=0.8,
        )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(ylabel="°C", title="Seattle's daily temperatures, in three regimes learnt without labels")


def draw_behaviours(axes: Axes, database: str) -> None:
    """Map each step of the tracks in the colour of its behaviour."""
    for behaviour, label, colour in ((2, "travelling", BLUE), (1, "foraging", ORANGE)):
        source = f"behaviours WHERE behaviour = {behaviour} AND geom IS NOT NULL"
        found = rows(database, f"SELECT ST_Transform(geom, 32633) AS line FROM {source}")
        lines = [row["line"]["coordinates"] for row in found]
        axes.add_collection(LineCollection(lines, color=colour, linewidth=1.2, label=label))
    axes.autoscale()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.set(aspect="equal", title="Three simulated tracks, in two behaviours learnt without labels")
    axes.axis("off")


def draw_forecast(axes: Axes, database: str) -> None:
    """Plot the forecast and its spread against the days that came."""
    days = rows(
        database, "SELECT * FROM weather WHERE day BETWEEN '2015-05-01' AND '2015-08-01' ORDER BY day"
    )
    steps = rows(database, "SELECT * FROM forecast ORDER BY day")
    dates = [date.fromisoformat(step["day"]) for step in steps]
    low, high = ([step["expected"] + z * step["deviation"] for step in steps] for z in (-2, 2))
    axes.fill_between(dates, low, high, color=BLUE, alpha=0.15, linewidth=0, label="two standard deviations")
    axes.plot(dates, [step["expected"] for step in steps], color=BLUE, label="forecast")
    observed = [(date.fromisoformat(day["day"]), day["temp_max"]) for day in days]
    axes.plot(*zip(*observed, strict=True), color=ORANGE, linewidth=1, label="observed")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(ylabel="°C", title="Seattle's highest temperature each day, forecast from 4 July 2015")


def draw_road_speeds(axes: Axes, database: str) -> None:
    """Map one car's fixes, each tied to its position on the matched route."""

    def lines(column: str, source: str) -> list[list[list[float]]]:
        query = f"SELECT ST_Transform({column}, 3067) AS line FROM {source}"
        return [row["line"]["coordinates"] for row in rows(database, query) if row["line"]]

    drive = "matched_drives WHERE car = 22"
    ties = lines("ST_MakeLine(geom, point)", drive)
    xs, ys = zip(*(fix for fix, _ in ties), strict=True)
    axes.add_collection(LineCollection(lines("way", "streets"), color=GREY, linewidth=2, label="streets"))
    axes.add_collection(
        LineCollection(lines("path", drive), color=BLUE, capstyle="round", linewidth=2, label="path")
    )
    axes.add_collection(LineCollection(ties, color=ORANGE, linewidth=0.6))
    axes.scatter(xs, ys, color=ORANGE, s=7, zorder=3, label="fixes")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.annotate("© OpenStreetMap contributors", (1, 0), xycoords="axes fraction", size=7, color="grey")
    axes.set(aspect="equal", xlim=(min(xs) - 40, max(xs) + 40), ylim=(min(ys) - 40, max(ys) + 40))
    axes.set_title("A simulated drive through Helsinki, matched to the streets")
    axes.axis("off")


def draw_line_attributes(axes: Axes, database: str) -> None:
    """Map the streets by whether they have a cycleway, and the cycleways by whether they follow a street."""
    for label, colour, width, source in (
        ("street with a cycleway", "#6b747c", 2.5, "(SELECT way AS geom FROM streets) AS streets"),
        ("street without", GREY, 2.8, "streets_without_cycleway"),
        ("cycleway along a street", BLUE, 1.4, "cycleway_stretches WHERE street_id IS NOT NULL"),
        ("cycleway along none", ORANGE, 1.4, "cycleway_stretches WHERE street_id IS NULL"),
    ):
        found = rows(database, f"SELECT ST_Transform(geom, 3067) AS line FROM {source}")
        lines = [row["line"]["coordinates"] for row in found]
        axes.add_collection(LineCollection(lines, color=colour, linewidth=width, label=label))
    axes.autoscale()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.annotate("© OpenStreetMap contributors", (1, 0), xycoords="axes fraction", size=7, color="grey")
    axes.set(aspect="equal", title="Helsinki's cycleways, matched to its streets")
    axes.axis("off")


def draw_zone_counts(axes: Axes, database: str) -> None:
    """Map the zones that have towns, by their number."""
    zones = rows(database, "SELECT towns, geom FROM zone_counts JOIN zones USING (id) WHERE towns > 0")
    shades = PolyCollection(
        [zone["geom"]["coordinates"][0] for zone in zones],
        array=[zone["towns"] for zone in zones],
        cmap="viridis_r",
        norm="log",
    )
    axes.add_collection(shades)
    axes.autoscale()
    pyplot.colorbar(shades, ax=axes, label="towns", shrink=0.6, format="%d")
    axes.set(aspect="equal", title="Europe's towns, counted by hexagon")
    axes.axis("off")


def main() -> None:
    """Run the examples that have a picture, and save it."""
    for example, draw, height in (
        ("boundary_changes", draw_boundary_changes, 3.8),
        ("hot_spots", partial(draw_hot_spots, "Europe's hot spots: twelve or more towns within 25 km"), 4.9),
        ("mixed_density", partial(draw_hot_spots, "Hot spots of any density, with 20 towns or more"), 4.9),
        ("zone_counts", draw_zone_counts, 4.4),
        ("regimes", draw_regimes, 3.0),
        ("behaviours", draw_behaviours, 4.4),
        ("forecast", draw_forecast, 3.0),
        ("line_attributes", draw_line_attributes, 6.4),
        ("road_speeds", draw_road_speeds, 4.4),
    ):
        run_example(example)
        figure, axes = pyplot.subplots(figsize=(8, height), layout="constrained")
        figure.get_layout_engine().set(h_pad=0.1)
        draw(axes, example)
        figure.savefig(Path(__file__).with_name(f"{example}.png"), dpi=110)


if __name__ == "__main__":
    main()
