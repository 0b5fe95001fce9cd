-- Gives each sample the primary key that ogr2ogr would add. Its numbers differ from those of the sample's own key.
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I, ADD ogc_fid serial PRIMARY KEY', conrelid::regclass, conname),
       format('UPDATE %s SET ogc_fid = -ogc_fid', conrelid::regclass)
FROM pg_constraint WHERE contype = 'p' AND connamespace = 'public'::regnamespace AND conrelid <> 'spatial_ref_sys'::regclass \gexec
