-- The footprints, with keys of 32 letters in no order.
CREATE UNLOGGED TABLE named_a AS SELECT md5(id::text) AS id, geom FROM footprints_a;
CREATE UNLOGGED TABLE named_b AS SELECT md5(id::text) AS id, geom FROM footprints_b;
