// The special functions of the columns' families. They run on the host.
#pragma once

namespace shoal::hmm {

double log_gamma(double x);
// Returns log(I0(x)) - x, for the modified Bessel function I0.
double log_scaled_bessel(double x);

// These solve the equations of the likeliest parameters.
// Returns the shape a with g(a) = gap, where g(x) = log(x) - digamma(x).
double gamma_shape(double gap);
// Returns the degrees v with g(v / 2) - g((v + 1) / 2) = gap.
double student_degrees(double gap);
// Returns the concentration whose mean_resultant is `length`.
double concentration_of(double length);

// Returns I1 / I0, which is the mean length of unit vectors with that concentration.
double mean_resultant(double concentration);

// These are the distribution functions at unit scale.
double normal_cdf(double z);
double student_cdf(double degrees, double z);
double gamma_cdf(double shape, double x);

}  // namespace shoal::hmm
