"""Each public function through each of its SQL forms, on a small and a large input that nothing is tuned to.

A form whose time is far from its siblings' shows a gap. In the SQL, `@` stands for `_small` or `_large`.
"""

import math

from database import execute, fill
from workload import Input, Workload, rows_of, values_of

SMALL_ROWS = 1000


def sized(table: str, rows: float, columns: str, select: str, *finish: str) -> dict[str, Input]:
    """Makes the table in both sizes, in four partitions. `select` sees `i`, and {side} for the rows' root."""

    def one(size: str) -> Input:
        name = table + size

        def make(scale: float) -> None:
            count = SMALL_ROWS if size == "_small" else round(rows * scale)
            part = f"PARTITION OF {name} FOR VALUES WITH (MODULUS 4, REMAINDER"
            execute(
                f"CREATE TABLE {name} (gid int, {columns}) PARTITION BY HASH (gid)",
                *(f"CREATE UNLOGGED TABLE {name}_{n} {part} {n})" for n in range(4)),
            )
            fill(name, count, "SELECT i, " + select.format(side=math.isqrt(count)))
            execute(*(statement.replace("@", size) for statement in finish), f"ANALYZE {name}")

        return Input(name, make=make)

    return {size: one(size) for size in ("_small", "_large")}


UUID = "md5(i::text)::uuid"
NOISE = "(random() + random() + random() - 1.5)"
# This draws one of {side} groups for each row. The first groups get most of the rows.
SKEWED = "floor({side} * (abs(hashint4(i)) / 2 ^ 31) ^ 3)::int"

# Sightings have heavy tails around their places. Some are rounded to 100 m, and some have no position.
SIGHTINGS = sized(
    "sightings",
    1e6,
    "uid uuid, species text, seen timestamp, birds smallint, geom geometry(pointz, 3035), geog geography",
    f"""{UUID}, 'species ' || place % 97, '2020-01-01'::timestamp + random() * interval '1000 days',
        1 + i % 4, ST_PointZ(4e6 + x, 3e6 + y, i % 90, 3035), ST_Point(179 + x / 7e4, y / 11e4 - 50, 4326)
        FROM (SELECT {SKEWED} AS place, 300 / (random() + 1e-4) ^ 0.7 - 300 AS r,
                     CASE WHEN i % 7 = 0 THEN 100 WHEN i % 50 > 0 THEN 0.01 END AS step OFFSET 0) drawn,
             round((hashint4(place) % (30 * {{side}}) + r * cos(i)) / step) steps_east,
             round((hashint4(~place) % (30 * {{side}}) + r * sin(i)) / step) steps_north,
             LATERAL (SELECT steps_east * step AS x, steps_north * step AS y) placed""",
    "CREATE VIEW rarities@ AS SELECT * FROM sightings@ WHERE gid % 10 = 1",
)
PROFILES = sized(
    "profiles",
    2e5,
    "uid uuid, hours smallint[]",
    f"""{UUID},
        ARRAY(SELECT 500 + hashint4(kind * 12 + d) % 400 + 40 * {NOISE} FROM generate_series(1, 12) d)
        FROM (SELECT {SKEWED} AS kind OFFSET 0) drawn""",
)


def fields(table: str, shift: float) -> dict[str, Input]:
    """Fields are slanted strips with a pond and a second part. Every 500th is far larger."""
    shape = """MULTIPOLYGON(((0 0, 45 -2, 90 0, 92 9, 90 20, 45 18, 0 20, 0 0), (20 5, 30 6, 26 14, 20 5)),
                            ((0 24, 30 24, 30 33, 0 31, 0 24)))"""
    return sized(
        table,
        3e5,
        "code text, geom geometry(multipolygon, 3035)",
        f"""'DE-' || md5(i::text),
            ST_Affine('SRID=3035;{shape}', 0.8 * size, -0.6 * size, 0.6 * size, 0.8 * size,
                      4e6 + 80 * u - 24 * v + {shift} * (1 + random()), 3e6 + 60 * u + 32 * v + {shift})
            FROM (SELECT i % {{side}} - {{side}} / 2 AS u, i / {{side}} - {{side}} / 2 AS v,
                         CASE WHEN random() < 0.002 THEN 6 WHEN random() < 0.99 THEN 0.9 + random() / 10 END
                             AS size OFFSET 0) drawn""",
    )


def on_lanes(u: str, v: str, noise: float) -> str:
    """Returns SQL for a point of a bent grid, whose lanes lie at whole values of `u` or `v`."""
    return f"""ST_Point(4e6 + 120 * ({u}) + 30 * sin(0.7 * ({v})) + {noise} * {NOISE},
                        3e6 + 90 * ({v}) + 25 * sin(0.9 * ({u})) + {noise} * {NOISE}, 3035)"""


def lanes(table: str, start: float, noise: float) -> dict[str, Input]:
    along = f"{start} + k / 4::float8"
    u, v = f"i / 2 % {{side}} + i % 2 * ({along})", f"i / 2 / {{side}} + (1 - i % 2) * ({along})"
    return sized(
        table,
        3e5,
        "uid uuid, tags jsonb, geom geometry(multilinestring, 3035)",
        f"""{UUID}, jsonb_build_object('highway', CASE WHEN i % 22 = 0 THEN 'path' ELSE 'unclassified' END),
            ST_Multi(ST_MakeLine(ARRAY(SELECT {on_lanes(u, v, noise)} FROM generate_series(0, 4) k)))""",
    )


FIELDS, RESURVEYED = fields("fields", 0), fields("resurveyed", 2)
LANES, REDRAWN = lanes("lanes", 0, 0), lanes("redrawn", 0.4, 2)
# Each van drives east along one lane. Later vans drive farther.
VANS = sized(
    "vans",
    5e5,
    "van text, ts timestamptz, geom geometry(point, 3035)",
    f"""'van ' || van, to_timestamp(17e8 + 5 * step),
        CASE WHEN i % 97 > 0 THEN {on_lanes("step * 0.3", "lane", 9)} END
        FROM (SELECT floor(i ^ 0.7 / 8)::int AS van) numbered,
             LATERAL (SELECT i - (8 * van) ^ (1 / 0.7) AS step, van % ({{side}} / 4) AS lane) placed""",
)
# Meters have ever more readings. Each switches between three levels, and now and then misses a reading.
METERS = sized(
    "meters",
    1e6,
    "meter text, ts timestamp, kwh numeric(6, 2), band text",
    f"""'meter ' || floor(i ^ 0.7 / 3), '2020-01-01'::timestamp + i * interval '1 min',
        CASE WHEN i % 41 > 0 THEN 2 + 3 * level + {NOISE} END, chr(97 + level + (random() * 2)::int)
        FROM (SELECT abs(hashint4(i / 17) % 3) AS level) drawn""",
    """CREATE TABLE histories@ AS
       SELECT meter, array_agg(kwh ORDER BY ts) AS kwh, array_agg(band ORDER BY ts) AS bands,
              array_agg(ascii(band) - 96 ORDER BY ts) AS codes,
              array_agg(1 + ascii(band) % 3 ORDER BY ts) AS path
       FROM meters@ GROUP BY meter""",
    "ANALYZE histories@",
)

CHAIN = "'{0.5, 0.3, 0.2}', '{{0.9, 0.05, 0.05}, {0.05, 0.9, 0.05}, {0.05, 0.05, 0.9}}'"
EMISSION = "'{{0.3, 0.4, 0.2, 0.05, 0.05}, {0.05, 0.2, 0.5, 0.2, 0.05}, {0.05, 0.05, 0.2, 0.4, 0.3}}'"
MODEL = f"hmm_gaussian({CHAIN}, '{{2, 5, 8}}', '{{1, 1, 1}}', '{{low, usual, high}}')"
WORDS = f"hmm_categorical({CHAIN}, {EMISSION}, '{{a, b, c, d, e}}'::text[])"
TEN_UPDATES = """'{"max_iter": 10, "tol": 0, "restarts": 2}'"""
RATES = "ARRAY[1, 2, 3 + cardinality(kwh)]"
TRAINED = "(SELECT hmm_baum_welch(kwh, 2) AS model FROM histories@ WHERE meter = 'meter 9') trained"
CONSTRUCTORS = f"""ARRAY[
    hmm_gaussian({CHAIN}, r, r), hmm_autoregressive({CHAIN}, r, r, r), hmm_scores({CHAIN}, r::text[]),
    hmm_mixture({CHAIN}, array_fill(1 / 3.0, '{{3, 3}}'), ARRAY[r, r, r], ARRAY[r, r, r]),
    hmm_categorical({CHAIN}, {EMISSION}, states => r::text[]),
    hmm_columns({CHAIN}, jsonb_build_array(jsonb_build_object('family', 'poisson', 'rate', r)))]"""
BOTH_LAYERS = "(SELECT geom, false AS is_b FROM fields@ UNION ALL SELECT geom, true FROM resurveyed@) ab"


def each_row(call: str, source: str = "histories@") -> str:
    return f"SELECT count(c) FROM (SELECT {call} AS c FROM {source} OFFSET 0) answered"


def twins(function: str, arguments: str, text_keys: str) -> dict[str, str]:
    return {
        function: rows_of(f"{function}({arguments})"),
        f"{function}_text": rows_of(f"{function}_text({arguments}, {text_keys})"),
    }


def windows(source: str, window: str, *calls: str) -> dict[str, str]:
    return {f"{call} OVER ({window})": values_of(call, source, window) for call in calls}


def joins(a: str, b: str, column: str, *predicates: str) -> dict[str, str]:
    def condition(predicate: str) -> str:
        return f"st_gpu_{predicate}(a.{column}, b.{column}{', 2' * (predicate == 'dwithin')})"

    return {
        f"{a} JOIN {b} ON {on}": rows_of(f"{a} a JOIN {b} b ON {on}") for on in map(condition, predicates)
    }


def models(source: str, form: str, *calls: str) -> dict[str, str]:
    """Names each call by its function, its first argument and its form. `form` is a window or a grouping."""

    def statement(call: str) -> str:
        return values_of(call, source, form[6:-1]) if "OVER" in form else each_row(call, f"{source} {form}")

    return {f"{call.split(',')[0]}, ...) {form}".strip(): statement(call) for call in calls}


CODES, UIDS = "a_id => 'code', b_id => 'code'", "a_id => 'uid', b_id => 'uid'"
LAYERS = "'fields@', 'resurveyed@'"
MATCH = "st_gpu_mapmatch(geom, ts, 'lanes@')"
DECODERS = ("hmm_viterbi", "hmm_forward", "hmm_posterior")
STEPS = ("hmm_state", "hmm_state_probs", "hmm_step_log_prob", "hmm_step_forecast")

FORMS: list[tuple[tuple[dict[str, Input], ...], dict[str, str]]] = [
    (
        (FIELDS, RESURVEYED),
        twins("st_gpu_cocluster", LAYERS, CODES)
        | twins("st_gpu_overlaps", LAYERS, CODES)
        | twins("st_gpu_changes", f"{LAYERS}, 10", CODES)
        | windows(BOTH_LAYERS, "", "st_gpu_cocluster_win(geom, is_b)", "st_gpu_changes_win(geom, is_b, 10)")
        | joins("fields@", "resurveyed@", "geom", "intersects", "covers")
        | {
            "gpu_dbscan of fields": values_of("gpu_dbscan(geom, 5, 3)", "fields@"),
            "gpu_knn of fields": rows_of(f"gpu_knn({LAYERS})"),
            "shoal_tiles": rows_of("fields@, shoal_tiles(geom, 1000, 10)"),
        },
    ),
    (
        (LANES, REDRAWN, FIELDS),
        twins("st_gpu_line_matches", "'lanes@', 'redrawn@', 10", UIDS)
        | joins("lanes@", "fields@", "geom", "intersects", "dwithin"),
    ),
    (
        (LANES, VANS),
        windows("vans@", "PARTITION BY van ORDER BY ts", MATCH)
        | windows("vans@", "PARTITION BY van", MATCH)
        | {
            f"st_gpu_mapmatch's {field}": each_row(f"({MATCH} OVER (PARTITION BY van)).{field}", "vans@")
            for field in ("edge_id", "confidence", "visits")
        },
    ),
    (
        (SIGHTINGS, FIELDS),
        joins("sightings@", "fields@", "geom", "intersects", "within")
        | joins("fields@", "sightings@", "geom", "contains", "dwithin")
        | joins("sightings@", "rarities@", "geom", "intersects", "dwithin")
        | joins("sightings@", "rarities@", "geog", "intersects", "dwithin"),
    ),
    *(
        (
            (source,),
            windows(table, "", f"gpu_dbscan({col}, 50, 8)", f"gpu_dbscan_detail({col}, 50, 8)")
            | windows(table, "", f"gpu_hdbscan({col}, 8)", f"gpu_hdbscan_detail({col}, 8)")
            | windows(table, "", f"gpu_kdistance({col}, 8)")
            | {
                f"{name} of {col}": sql
                for name, sql in (
                    twins("gpu_dbscan_clusters", f"'{table}', 50, 8, col => '{col}'", "id => 'uid'")
                    | twins("gpu_knn", f"'{table}', k => 3, a_col => '{col}'", "a_id => 'uid'")
                ).items()
            },
        )
        for source, table, col in (
            (SIGHTINGS, "sightings@", "geom"),
            (SIGHTINGS, "sightings@", "geog"),
            (PROFILES, "profiles@", "hours"),
        )
    ),
    (
        (SIGHTINGS,),
        windows(
            "sightings@",
            "PARTITION BY species ORDER BY uid",
            "gpu_dbscan(geom, 50, 8)",
            "gpu_hdbscan(geom, 8)",
        )
        | windows(
            "sightings@", "", "gpu_dbscan(geom, 50, 8, birds, seen, '1 day')", "gpu_dbscan(sqrt(gid), 0.1, 8)"
        )
        | windows("sightings@", "", "gpu_cocluster(gid / 3, gid / 2)", "gpu_components(gid, gid / 2)")
        | windows("sightings@", "", "gpu_components(uid::text, species)"),
    ),
    (
        (METERS,),
        models("histories@", "", *(f"{f}(kwh, {MODEL})" for f in (*DECODERS, "hmm_filter", "hmm_advance")))
        | models("histories@", "OVER ()", *(f"{f}_batch(kwh, {MODEL})" for f in DECODERS))
        | models("histories@", "", f"hmm_viterbi(bands, {WORDS})", f"hmm_path_log_prob(kwh, {MODEL}, path)")
        | models("histories@", "", *(f"{f}(codes, {CHAIN}, {EMISSION})" for f in DECODERS[:2]))
        | models("meters@", "OVER (PARTITION BY meter ORDER BY ts)", *(f"{f}(kwh, {MODEL})" for f in STEPS))
        | models("meters@", "OVER (ORDER BY ts)", f"hmm_state(kwh, {MODEL})", f"hmm_state(band, {WORDS})")
        | models("meters@", "", f"hmm_fit(kwh, 3, {TEN_UPDATES} ORDER BY ts)")
        | models("meters@", "GROUP BY meter", f"hmm_fit(kwh, 3, {TEN_UPDATES} ORDER BY ts)")
        | models("histories@", "GROUP BY meter", f"hmm_baum_welch(kwh, 3, {TEN_UPDATES})")
        | models("histories@", "OVER ()", f"hmm_baum_welch_batch(kwh, 3, {TEN_UPDATES})")
        | models("histories@", "", f"hmm_baum_welch(kwh, 3, {TEN_UPDATES})", "hmm_fit_labeled(bands, path)")
        | models("histories@", "", f"hmm_counts(kwh, {MODEL})", f"hmm_state_names(path, {MODEL})")
        | {
            "hmm_update": each_row(
                f"hmm_update(counts, {MODEL})",
                f"(SELECT hmm_counts(kwh, {MODEL}) AS counts FROM histories@ GROUP BY meter) counted",
            ),
            "hmm_state_name": each_row(f"hmm_state_name(1 + gid % 3, {MODEL})", "meters@"),
            "hmm_segments": rows_of("histories@, hmm_segments(path)"),
            "hmm_sample": each_row(f"hmm_sample({MODEL}, cardinality(kwh), codes[1])"),
            "hmm_forecast": rows_of(f"histories@, hmm_forecast({MODEL}, cardinality(kwh))"),
            "hmm_states": rows_of(f"histories@, hmm_states(hmm_poisson({CHAIN}, {RATES}))"),
            "hmm_parameters": each_row(f"hmm_parameters(hmm_poisson({CHAIN}, {RATES}))"),
            "hmm_bic": each_row("hmm_bic(model, gid + 1)", f"meters@, {TRAINED}"),
            "the other constructors": each_row(CONSTRUCTORS, f"histories@, CAST({RATES} AS float8[]) r"),
        },
    ),
]

WORKLOADS = [
    Workload(
        f"{name.replace('@', '')}, {size[1:]}",
        tuple(source[size] for source in sources),
        sql.replace("@", size),
        devices=("auto", "cpu"),
    )
    for sources, statements in FORMS
    for name, sql in statements.items()
    for size in ("_small", "_large")
]
