#pragma once

// Functions of distances and directions, from which potentials are built. They have derivatives of
// every order, which are finite at a distance of 0. Half types are computed in fp32 and give fp32.
// On a Message they fuse with the rest of it.

#include <gnn/layers/message.h>

namespace gnn {

/// [..., count]: exp(−(d − μₖ)² / 2Δ²), for `count` centres μ from `start` to `stop`, Δ apart.
/// PyG's GaussianSmearing. No value is below 4e-18, which keeps slow subnormal numbers away.
Tensor gaussian_basis(const Tensor& distances, double start, double stop, int64_t count);
Message gaussian_basis(const Message& distances, double start, double stop, int64_t count);

/// [..., count]: √(2 / cutoff) · sin(nπd / cutoff) / d, for n from 1 (Gasteiger et al. 2020).
Tensor bessel_basis(const Tensor& distances, double cutoff, int64_t count);
Message bessel_basis(const Message& distances, double cutoff, int64_t count);

/// (1 + cos(πd / cutoff)) / 2, and 0 from the cutoff on. Its first derivative is continuous.
Tensor cosine_cutoff(const Tensor& distances, double cutoff);
Message cosine_cutoff(const Message& distances, double cutoff);

/// 1 − (p+1)(p+2)/2 · xᵖ + p(p+2) · xᵖ⁺¹ − p(p+1)/2 · xᵖ⁺², for x = d / cutoff, and 0 from the
/// cutoff on (Gasteiger et al. 2020). Its second derivative is continuous too.
Tensor polynomial_cutoff(const Tensor& distances, double cutoff, int64_t p = 6);
Message polynomial_cutoff(const Message& distances, double cutoff, int64_t p = 6);

struct SphericalHarmonicsOptions {
  /// Whether only a vector's direction counts. If not, degree l is multiplied by its length to the
  /// power l, which gives the solid harmonics.
  bool normalize = true;
};

/// [..., (max_degree + 1)²] from `vectors` [..., 3]: the real spherical harmonics, orthonormal on
/// the sphere. Degree l and order m, from −l to l, are at l² + l + m. There is no Condon-Shortley
/// sign, so degree 1 is √(3 / 4π) · (y, z, x). A zero vector gives 0 for all degrees above 0.
/// `max_degree` is at most 32.
Tensor spherical_harmonics(const Tensor& vectors, int64_t max_degree,
                           const SphericalHarmonicsOptions& options = {});

}  // namespace gnn
