SELECT expect('the forecast has four weeks', count(*) = 28),
       expect('most days lie within two deviations', avg((abs(temp_max - expected) < 2 * deviation)::int) > 0.8),
       expect('later days are less certain', corr(day - '2015-07-04', deviation) > 0.7)
FROM forecast JOIN weather USING (day);

-- On the days after training, its forecasts of one day are compared with repeating the day before.
SELECT expect('it beats the day before', avg((mean[1] - temp_max) ^ 2) < avg((obs[cardinality(obs)] - temp_max) ^ 2))
FROM weather, weather_model,
     LATERAL (SELECT array_agg(earlier.temp_max ORDER BY day) AS obs FROM weather AS earlier WHERE earlier.day < weather.day) AS known,
     hmm_forecast(hmm_advance(obs, model), 1)
WHERE day >= '2015-07-05';
