SELECT expect('only the new sensor lacks a model', array_agg(sensor) = '{41}') FROM sensor_models WHERE model IS NULL;

SELECT expect('each model has its own busy level', bool_and(abs(means[2] / sensor - 100) < 2))
FROM sensor_models, hmm_parameters(model);

SELECT expect('the three wrong readings are found, and no others', array_agg(ARRAY[sensor, minute] ORDER BY sensor) = '{{1,420},{30,455},{38,490}}')
FROM alarms;
