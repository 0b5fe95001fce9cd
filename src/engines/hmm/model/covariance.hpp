// The linear algebra of full covariance matrices, which are symmetric and n x n. It runs on the host.
#pragma once

#include <span>

#include "core/job.hpp"
#include "core/memory.hpp"

namespace shoal::hmm {

inline constexpr double log_two_pi = 1.8378770664093454836;

bool is_positive_definite(const Job& job, const double* matrix, std::size_t n);

// Whitening maps a difference from the mean to independent standard normal numbers.
struct Whitening {
    Vector<double> triangle;  // This is the inverse of the Cholesky factor, row by row without its zeros.
    double log_peak;          // This is the log of the density at the mean.
};

Whitening whiten(const Job& job, const double* covariance, std::size_t n);

// Returns the Cholesky factor, row by row without its zeros.
Vector<double> cholesky_factor(const Job& job, const double* covariance, std::size_t n);

// Multiplies a vector by a lower triangle that is stored in that way.
void multiply_in_place(const Vector<double>& triangle, std::span<double> vector);

// Raises `covariance` until, in every direction, it has at least the variance of independent dimensions with
// the variances `floors`.
void floor_covariance(const Job& job, double* covariance, std::span<const double> floors);

// A Gaussian of which only some dimensions are observed.
class PartialGaussian {
public:
    // The observed dimensions are those that are not missing in `example`.
    PartialGaussian(const Job& job, const double* mean, const double* covariance,
                    std::span<const double> example);

    double log_density(const double* x) const;
    // Copies x, and replaces each missing number by its expectation given the others.
    void complete(const double* x, double* completed) const;
    // Returns the conditional covariance, given the observed dimensions.
    Vector<double> residual_covariance() const;

private:
    Vector<double> whitened(const double* x) const;

    const Job& job_;
    const double* mean_;
    const double* covariance_;
    std::size_t n_;
    std::vector<std::size_t> seen_;
    Whitening whitening_;
    // This n x seen matrix holds the covariance of each dimension with each whitened one.
    Vector<double> loadings_;
};

}  // namespace shoal::hmm
