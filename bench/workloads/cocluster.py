"""Matching polygons, beside PostGIS's join."""

from functools import partial

from psycopg import Connection

from database import timed
from workload import Input, Peer, PeerRun, Target, Workload, rows_of
from workloads._common import FOOTPRINTS, SAMPLES

ZONES = Input("zones", ("zones_a", "zones_b"))
NAMED = Input("named", ("named_a", "named_b"), (FOOTPRINTS,))


def overlay(db: Connection, a: str, b: str) -> PeerRun:
    seconds, links = timed(
        db,
        f"""SELECT count(*) FILTER (WHERE ST_Area(ST_Intersection(a.geom, b.geom))
                                          >= (0.3 - 1e-9) * least(ST_Area(a.geom), ST_Area(b.geom)))
            FROM {a} a JOIN {b} b ON ST_Intersects(a.geom, b.geom)""",
    )
    return PeerRun(seconds, (rows_of(f"st_gpu_overlaps('{a}', '{b}', 0.3)"), links))


def beside_postgis(name: str, layers: Input, targets: dict[str, list[Target]]) -> Workload:
    a, b = layers.tables[:2]
    sql = f"SELECT count(*), sum(cardinality(a_ids) * cardinality(b_ids)) FROM st_gpu_cocluster('{a}', '{b}')"
    peers = (Peer("PostGIS join", partial(overlay, a=a, b=b)),)
    return Workload(
        name, (layers,), sql, targets, peers=peers, is_tuned=True, size_order="id" if targets else None
    )


def speed_ups(engine_seconds: float, on_cpu: float) -> dict[str, list[Target]]:
    gpu = [Target(1 / 12, "PostGIS join"), Target(engine_seconds, engine_only=True)]
    return {"gpu": gpu, "cpu": [Target(1 / on_cpu, "PostGIS join")]}


def first_statement(name: str, layers: Input, function: str, seconds: float) -> Workload:
    sql = rows_of(f"{function}('{layers.tables[0]}', '{layers.tables[1]}')")
    return Workload(name, (layers,), sql, {"auto": [Target(seconds)]}, ("auto", "cpu"))


WORKLOADS = [
    first_statement("footprints", FOOTPRINTS, "st_gpu_cocluster", 0.5),
    first_statement("footprints with text keys", NAMED, "st_gpu_cocluster_text", 1.2),
    first_statement("zones", ZONES, "st_gpu_cocluster", 0.6),
    beside_postgis("footprints", FOOTPRINTS, speed_ups(0.1, 6)),
    beside_postgis("zones", ZONES, speed_ups(0.2, 5)),
    beside_postgis("real counties", SAMPLES, {}),
]
