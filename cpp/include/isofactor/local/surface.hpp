#pragma once

#include "isofactor/neighbors/knn.hpp"

namespace isofactor {

// For each of some points, the flat piece through its nearest rows. Tables are row-major.
struct FlatPatches {
  // Without queries, the points are the rows, and none is in its own patch.
  FlatPatches(const Context& context, Table<const double> rows,
              std::optional<Table<const double>> queries);

  const Index* members(Size point) const { return &near.indices[point * near.k]; }
  const double* centre(Size point) const { return &centres[point * width]; }
  const double* tangent(Size point, Size i) const {
    return &tangents[(point * near.k + i) * width];
  }
  // Leaves only the part of a vector that leaves the patch: N v, with N = I - T'T.
  void keep_normal(Size point, double* vector) const;

  Size width;
  Neighbors near;
  Buffer<double> centres;
  Buffer<double> radii;     // The root mean square distance of the members from the centre.
  Buffer<double> tangents;  // T, such that T'T = C (C + ridge)^-1 for the patch's scatter C.
};

// How some points meet a surface.
struct Contact {
  // The weighted mean of the patches' T'T. Where the surface is straight, an eigenvalue is 1.
  Buffer<double> alignment() const;

  FlatPatches patches;
  Buffer<double> residuals;
  Buffer<double> misfits;    // The residuals' lengths, over what is tolerated there.
  Buffer<double> overhangs;  // How far along its patch each point lies from the centre, in radii.
  Buffer<double> weights;    // For mutual neighbours that fit, or else the closest. They sum to 1.
  Buffer<char> is_mutual;
  Buffer<char> is_near;  // Neither far from the surface nor beyond its edge.
};

// A cloud of points, at position + gain * spoke.
struct Cloud {
  Buffer<double> position;
  double gain;
  Table<const double> spokes;
  double least_extent;  // A cloud that is smaller has thinner noise, which is no better a fit.
};

// The surface that some rows sample, for registering other clouds on it.
class Surface {
 public:
  // It keeps a view of the rows.
  Surface(const Context& context, Table<const double> rows);

  Contact meet(const Context& context, const Cloud& cloud) const;
  // Moves the cloud by Gauss-Newton steps on the residuals, in which its points slide freely along
  // their patches. With `scales` its gain is free too. Returns the last contact.
  Contact slide(const Context& context, Cloud& cloud, Size steps, bool scales) const;

  // The misfit of a typical row of its own: about 0.4 in noise, and less on a clean curved surface.
  double own_misfit;
  // The typical thickness in patch radii: about 0.1 on a clean surface.
  double roughness;

 private:
  // Takes the members' mean bulge from a normal, and returns the length that is tolerated there.
  double less_bulge(const Index* members, Size count, double* normal) const;

  Table<const double> rows_;
  FlatPatches patches_;
  double least_;           // A length for patches of repeated rows, which have none.
  Buffer<double> bulges_;  // How each row lies off the patch of the others.
  Buffer<double> thickness_;
  double usual_thickness_;
};

}  // namespace isofactor
