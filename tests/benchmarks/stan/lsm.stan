// Latent State Mastery with class summed out, on distinct patterns.
data {
  int<lower=1> items;
  int<lower=1> distinct;
  matrix[distinct, items] patterns;
  vector[distinct] counts;
}
transformed data {
  vector[items] item_totals = patterns' * counts;
  real people = sum(counts);
}
parameters {
  real share;
  vector[items] first;
  vector[items] second;
}
model {
  // P(u) = P(u, second class) * (1 + odds of the first), so one matrix product is enough.
  real second_base = log1m_inv_logit(share) - sum(log1p_exp(second));
  real first_base = log_inv_logit(share) - sum(log1p_exp(first));
  share ~ normal(0, 1.5);
  first ~ normal(0, 3);
  second ~ normal(0, 3);
  target += people * second_base + dot_product(item_totals, second);
  target += dot_product(counts,
                        log1p_exp(patterns * (first - second) + (first_base - second_base)));
}
generated quantities {
  real master_share = inv_logit(share);
  vector[items] p_master = inv_logit(first);
  vector[items] p_nonmaster = inv_logit(second);
  // Without relabelling, chains that name the classes differently would look unmixed.
  if (mean(p_master) < mean(p_nonmaster)) {
    master_share = 1 - master_share;
    p_master = inv_logit(second);
    p_nonmaster = inv_logit(first);
  }
}
