DROP PROCEDURE shoal_extend;
