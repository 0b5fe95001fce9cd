\echo Use "ALTER EXTENSION pg_shoal UPDATE TO '0.3.0'" to load this file. \quit

-- Gives a released function further arguments, or further columns in its RETURNS TABLE. Views and SQL functions may
-- depend on it, so it cannot be dropped and created again. Instead, the server parses the new signature for a
-- stand-in, whose entries in the catalog are then copied to the function.
CREATE PROCEDURE shoal_extend(released regprocedure, new_arguments text DEFAULT NULL, new_columns text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    result text := pg_get_function_result(released);
    stand_in regprocedure;
BEGIN
    EXECUTE format('CREATE FUNCTION shoal_stand_in(%s) RETURNS %s AS %L, %L LANGUAGE c',
                   concat_ws(', ', pg_get_function_arguments(released), new_arguments),
                   coalesce(left(result, -1) || ', ' || new_columns || ')', result), probin, prosrc)
    FROM pg_proc WHERE oid = released;
    stand_in := to_regproc('shoal_stand_in');  -- A cast would be resolved once, for all calls.

    UPDATE pg_proc
    SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) =
        (SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
         FROM pg_proc WHERE oid = stand_in)
    WHERE oid = released;

    INSERT INTO pg_depend
    SELECT classid, released::oid, objsubid, refclassid, refobjid, refobjsubid, deptype
    FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = stand_in
    EXCEPT SELECT * FROM pg_depend;

    DROP FUNCTION shoal_stand_in;
END $$;

