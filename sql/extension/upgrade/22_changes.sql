CALL shoal_extend('st_gpu_changes(regclass, regclass, float8, float8, float8, name, name, name, name, int, text)',
                  'tolerance float8 DEFAULT NULL', 'a_area float8, b_area float8, outline_distance float8');
CALL shoal_extend('st_gpu_changes_text(regclass, regclass, float8, float8, float8, name, name, name, name, int, text)',
                  'tolerance float8 DEFAULT NULL', 'a_area float8, b_area float8, outline_distance float8');
CALL shoal_extend('st_gpu_changes_win(geometry, bool, float8, float8, float8, text)', 'tolerance float8 DEFAULT NULL');
ALTER TYPE polygon_change ADD ATTRIBUTE a_area float8, ADD ATTRIBUTE b_area float8, ADD ATTRIBUTE outline_distance float8;
