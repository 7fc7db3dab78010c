#include "isofactor/local/surface.hpp"

#include "convert.hpp"

// The clouds are too small to repay threads.
namespace isofactor::bindings {
namespace {

struct OwnedSurface {
  Array<double> rows;
  Surface surface;
};

OwnedSurface make_surface(const Array<double>& rows) {
  const Table<const double> view = table(rows);
  return {rows, run(1, [&](const Context& c) { return Surface(c, view); })};
}

py::tuple slide(const OwnedSurface& owned, const Array<double>& position,
                const Array<double>& spokes, double least_extent, Size steps, bool scales) {
  Cloud cloud{{position.data(), position.data() + position.size()}, 1, table(spokes), least_extent};
  Buffer<double> alignment;
  Contact found = run(1, [&](const Context& context) {
    Contact contact = owned.surface.slide(context, cloud, steps, scales);
    alignment = contact.alignment();
    return contact;
  });
  const Size n = cloud.spokes.rows, k = cloud.spokes.columns;
  const auto flags = [](Buffer<char>& own) { return to_numpy(std::move(own)).attr("view")("?"); };
  return py::make_tuple(cloud.gain, to_numpy(std::move(cloud.position)),
                        to_numpy(std::move(found.residuals), {n, k}),
                        to_numpy(std::move(found.misfits)), to_numpy(std::move(found.overhangs)),
                        to_numpy(std::move(found.weights)), flags(found.is_mutual),
                        flags(found.is_near), to_numpy(std::move(alignment), {k, k}));
}

Array<double> flat_tangents(const Array<double>& rows) {
  const Table<const double> view = table(rows);
  FlatPatches found = run(1, [&](const Context& c) { return FlatPatches(c, view, std::nullopt); });
  return to_numpy(std::move(found.tangents), {view.rows, found.near.k, view.columns});
}

}  // namespace

void bind_surface(py::module_& module) {
  py::class_<OwnedSurface>(module, "Surface")
      .def(py::init(&make_surface), "rows"_a)
      .def_property_readonly("own_misfit",
                             [](const OwnedSurface& own) { return own.surface.own_misfit; })
      .def_property_readonly("roughness",
                             [](const OwnedSurface& own) { return own.surface.roughness; })
      .def("slide", &slide, "position"_a, "spokes"_a, "least_extent"_a, "steps"_a, "scales"_a);
  module.def("flat_tangents", &flat_tangents, "rows"_a);
}

}  // namespace isofactor::bindings
