#include "engines/hmm/model/covariance.hpp"

// GCC 13 wrongly finds that Eigen reads a scratch buffer before it is filled.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <eigen3/Eigen/Cholesky>
#include <eigen3/Eigen/Eigenvalues>
#pragma GCC diagnostic pop

#include <numeric>

#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {
namespace {

// Eigen's matrices are column-major, which makes no difference for a symmetric one.
using Matrix = Eigen::Map<Eigen::MatrixXd>;

// Eigen cannot be stopped, so it is given this many columns at a time.
constexpr Eigen::Index panel = 16;
// Eigenvectors cannot be found a panel at a time. Past this size, they would delay a cancel too long.
constexpr std::size_t most_eigenvectors = 256;

Matrix as_matrix(Vector<double>& values, std::size_t n) {
    return {values.data(), static_cast<Eigen::Index>(n), static_cast<Eigen::Index>(n)};
}

// Replaces the lower triangle by its Cholesky factor, if there is one.
bool factorise(const Job& job, Matrix matrix) {
    for (Eigen::Index done = 0; done < matrix.rows(); done += panel) {
        job.check_stop();
        const Eigen::Index left = matrix.rows() - done;
        const Eigen::Index width = std::min(panel, left);
        auto columns = matrix.block(done, done, left, width);
        columns.noalias() -=
            matrix.block(done, 0, left, done) * matrix.block(done, 0, width, done).transpose();
        const Eigen::LLT<Eigen::MatrixXd> corner(columns.topRows(width));
        if (corner.info() != Eigen::Success) return false;
        columns.topRows(width) = corner.matrixL();
        corner.matrixU().solveInPlace<Eigen::OnTheRight>(columns.bottomRows(left - width));
        if (!columns.allFinite()) return false;
    }
    return true;
}

Vector<double> lower_triangle(const Job& job, const Matrix& matrix) {
    Vector<double> triangle;
    triangle.reserve((matrix.size() + matrix.rows()) / 2);
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
        job.check_stop();
        for (Eigen::Index column = 0; column <= row; ++column) triangle.push_back(matrix(row, column));
    }
    return triangle;
}

}  // namespace

bool is_positive_definite(const Job& job, const double* matrix, std::size_t n) {
    Vector<double> factor(matrix, matrix + n * n);
    return factorise(job, as_matrix(factor, n));
}

Whitening whiten(const Job& job, const double* covariance, std::size_t n) {
    Vector<double> factor_values(covariance, covariance + n * n);
    Vector<double> inverse_values(n * n);
    const Matrix factor = as_matrix(factor_values, n);
    Matrix inverse = as_matrix(inverse_values, n);
    factorise(job, factor);
    for (Eigen::Index done = 0; done < factor.rows(); done += panel) {
        job.check_stop();
        const Eigen::Index left = factor.rows() - done;
        auto columns = inverse.block(done, done, left, std::min(panel, left));
        columns.setIdentity();
        factor.bottomRightCorner(left, left).triangularView<Eigen::Lower>().solveInPlace(columns);
    }
    Whitening whitening{lower_triangle(job, inverse), -log_two_pi / 2 * static_cast<double>(n)};
    for (Eigen::Index d = 0; d < inverse.rows(); ++d) whitening.log_peak += std::log(inverse(d, d));
    return whitening;
}

Vector<double> cholesky_factor(const Job& job, const double* covariance, std::size_t n) {
    Vector<double> factor(covariance, covariance + n * n);
    factorise(job, as_matrix(factor, n));
    return lower_triangle(job, as_matrix(factor, n));
}

void multiply_in_place(const Vector<double>& triangle, std::span<double> vector) {
    for (std::size_t row = vector.size(); row-- > 0;) {
        vector[row] =
            std::inner_product(vector.data(), vector.data() + row + 1, &triangle[row * (row + 1) / 2], 0.0);
    }
}

void floor_covariance(const Job& job, double* covariance, std::span<const double> floors) {
    const std::size_t n = floors.size();
    Vector<double> excess(covariance, covariance + n * n);
    for (std::size_t d = 0; d < n; ++d) excess[d * n + d] -= floors[d];
    if (factorise(job, as_matrix(excess, n))) return;
    if (n > most_eigenvectors) {
        for (std::size_t d = 0; d < n; ++d) covariance[d * n + d] += floors[d];
        return;
    }
    // Raising only the directions that fall short gives the likeliest such matrix.
    Vector<double> units(n * n);
    Vector<double> scaled(n * n);
    for (std::size_t i = 0; i < n * n; ++i) {
        units[i] = std::sqrt(floors[i / n]) * std::sqrt(floors[i % n]);
        scaled[i] = covariance[i] / units[i];
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solved(as_matrix(scaled, n));
    for (Eigen::Index axis = 0; axis < solved.eigenvalues().size() && solved.eigenvalues()[axis] < 1;
         ++axis) {
        job.check_stop();
        const double* direction = solved.eigenvectors().col(axis).data();
        for (std::size_t i = 0; i < n * n; ++i) {
            covariance[i] +=
                (1 - solved.eigenvalues()[axis]) * (direction[i / n] * direction[i % n]) * units[i];
        }
    }
    // Rounding may have left a variance just below its floor.
    for (std::size_t d = 0; d < n; ++d) covariance[d * n + d] = std::max(covariance[d * n + d], floors[d]);
}

PartialGaussian::PartialGaussian(const Job& job, const double* mean, const double* covariance,
                                 std::span<const double> example)
    : job_(job), mean_(mean), covariance_(covariance), n_(example.size()), whitening_{{}, 0} {
    for (std::size_t d = 0; d < n_; ++d) {
        if (!is_missing(example[d])) seen_.push_back(d);
    }
    if (seen_.empty()) return;
    Vector<double> block;
    for (std::size_t row = 0; row < n_; ++row) {
        job.check_stop();
        for (const std::size_t column : seen_) {
            loadings_.push_back(covariance[row * n_ + column]);
            if (!is_missing(example[row])) block.push_back(loadings_.back());
        }
    }
    whitening_ = whiten(job, block.data(), seen_.size());
    for (std::size_t row = 0; row < n_; ++row) {
        job.check_stop();
        multiply_in_place(whitening_.triangle, {&loadings_[row * seen_.size()], seen_.size()});
    }
}

Vector<double> PartialGaussian::whitened(const double* x) const {
    Vector<double> z(seen_.size());
    for (std::size_t i = 0; i < z.size(); ++i) z[i] = x[seen_[i]] - mean_[seen_[i]];
    multiply_in_place(whitening_.triangle, z);
    return z;
}

double PartialGaussian::log_density(const double* x) const {
    const Vector<double> z = whitened(x);
    const double squares = std::inner_product(z.begin(), z.end(), z.begin(), 0.0);
    return squares < infinity ? whitening_.log_peak - squares / 2 : -infinity;  // An overflow may give NaN.
}

void PartialGaussian::complete(const double* x, double* completed) const {
    const Vector<double> z = whitened(x);
    for (std::size_t d = 0; d < n_; ++d) {
        const double* loading = loadings_.data() + d * z.size();
        completed[d] =
            is_missing(x[d]) ? mean_[d] + std::inner_product(z.begin(), z.end(), loading, 0.0) : x[d];
    }
}

Vector<double> PartialGaussian::residual_covariance() const {
    Vector<double> residual(covariance_, covariance_ + n_ * n_);
    const std::size_t m = seen_.size();
    for (std::size_t i = 0; i < residual.size(); ++i) {
        job_.check_stop();
        const double* row = loadings_.data() + i / n_ * m;
        residual[i] -= std::inner_product(row, row + m, loadings_.data() + i % n_ * m, 0.0);
    }
    for (const std::size_t d : seen_) {
        for (std::size_t other = 0; other < n_; ++other)
            residual[d * n_ + other] = residual[other * n_ + d] = 0;
    }
    return residual;
}

}  // namespace shoal::hmm
