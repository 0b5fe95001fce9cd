"""Simulates GPS traces on the streets of the CSV on standard input. `remake` runs this.

Each car takes the shortest legal way between two random places, at 80% of the speed limit.
"""

import csv
import heapq
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from typing import NamedTuple

CARS = 30
SECONDS_APART = 2
# A receiver's error has this standard deviation in metres, and keeps this share from one fix to the next.
ERROR, PERSISTENCE = 6, 0.7
# These are the metres in a degree of longitude and of latitude, in Helsinki.
EAST, NORTH = 55_500, 111_400

Place = complex


class Segment(NamedTuple):
    start: Place
    end: Place
    street: str
    speed: float


def read_exits() -> dict[Place, list[Segment]]:
    exits = defaultdict(list)
    for street in csv.DictReader(sys.stdin):
        vertices = (pair.split() for pair in street["way"][len("LINESTRING(") : -1].split(","))
        places = [complex(float(x) * EAST, float(y) * NORTH) for x, y in vertices]
        speed = 0.8 * int(street["maxspeed"] or 30) / 3.6
        for start, end in pairwise(places):
            exits[start].append(Segment(start, end, street["osm_id"], speed))
            if street["oneway"] != "yes":
                exits[end].append(Segment(end, start, street["osm_id"], speed))
    return exits


def shortest_way(exits: dict[Place, list[Segment]], origin: Place, goal: Place) -> list[Segment]:
    """Returns an empty list if there is none."""
    seen = set()
    order = count()
    queue: list[tuple[float, int, Place, list[Segment]]] = [(0, next(order), origin, [])]
    while queue:
        metres, _, place, way = heapq.heappop(queue)
        if place == goal:
            return way
        if place not in seen:
            seen.add(place)
            for segment in exits.get(place, []):
                farther = metres + abs(segment.end - place)
                heapq.heappush(queue, (farther, next(order), segment.end, [*way, segment]))
    return []


def fixes_along(way: list[Segment]) -> Iterator[tuple[Place, str]]:
    def new_error() -> complex:
        return complex(random.gauss(0, ERROR), random.gauss(0, ERROR))

    error = new_error()
    to_next_fix = SECONDS_APART / 2
    for start, end, street, speed in way:
        seconds = abs(end - start) / speed
        while to_next_fix < seconds:
            error = PERSISTENCE * error + math.sqrt(1 - PERSISTENCE**2) * new_error()
            yield start + (end - start) * to_next_fix / seconds + error, street
            to_next_fix += SECONDS_APART
        to_next_fix -= seconds


def main() -> None:
    random.seed(1)
    exits = read_exits()
    print("car,ts,geom,true_street")
    for car in range(1, CARS + 1):
        way: list[Segment] = []
        while sum(abs(segment.end - segment.start) for segment in way) < 1000:
            way = shortest_way(exits, *random.sample(list(exits), 2))
        for i, (place, street) in enumerate(fixes_along(way)):
            time = datetime(2026, 5, 4, 8, car, tzinfo=UTC) + timedelta(seconds=i * SECONDS_APART)
            print(f"{car},{time:%F %TZ},POINT({place.real / EAST:.6f} {place.imag / NORTH:.6f}),{street}")


if __name__ == "__main__":
    main()
