-- Lists the functions and operators that pg_shoal offers to users and that no view uses.
SELECT pg_describe_object(member.classid, member.objid, 0)
FROM pg_depend member JOIN pg_extension ON member.refobjid = pg_extension.oid AND member.deptype = 'e'
WHERE extname = 'pg_shoal'
  AND member.classid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
  AND coalesce(obj_description(member.objid, 'pg_proc'), '') !~ '^(internal to|I/O|implementation of|less-equal)'
  AND NOT EXISTS (SELECT FROM pg_depend usage
                  WHERE usage.classid = 'pg_rewrite'::regclass
                    AND (usage.refclassid, usage.refobjid) = (member.classid, member.objid));
