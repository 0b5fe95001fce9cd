SELECT expect('nearly every step gets the behaviour that it was drawn from', avg((found.behaviour = truth.behaviour)::int) > 0.95),
       expect('hours without a fix get one too', count(found.behaviour) FILTER (WHERE NOT EXISTS (SELECT FROM fixes WHERE (animal, ts) = (truth.animal, truth.ts))) > 15)
FROM behaviours AS found JOIN simulated AS truth USING (animal, ts);

SELECT expect('foraging turns back, and travel goes straight on',
              bool_and(abs(mean[1] / ('{85,600}'::int[])[state] - 1) < 0.1 AND cos(mean[2]) * ('{-1,1}'::int[])[state] > 0.9))
FROM movement_model, hmm_states(model);
