// Rasch with ability summed out. Item totals and score counts are sufficient.
data {
  int<lower=1> items;
  int<lower=1> nodes;
  vector[items] item_totals;
  vector[items + 1] score_counts;
  vector[nodes] ability;
  vector[nodes] log_weight;
}
transformed data {
  vector[items] ones = rep_vector(1, items);
  matrix[items + 1, nodes] score_ability = linspaced_vector(items + 1, 0, items) * ability';
}
parameters {
  real<lower=0> discrimination;
  vector[items] intercept;
}
model {
  // An outer product of odds needs nodes + items exponentials, not nodes * items.
  vector[nodes] all_wrong = log_weight
                            - log1p(exp(discrimination * ability) * exp(intercept)') * ones;
  discrimination ~ lognormal(0, 1);
  intercept ~ normal(0, 3);
  target += dot_product(item_totals, intercept);
  for (s in 1 : items + 1) {
    if (score_counts[s] > 0) {
      target += score_counts[s] * log_sum_exp(all_wrong + discrimination * score_ability[s]');
    }
  }
}
generated quantities {
  vector[items] difficulty = -intercept / discrimination;
}
