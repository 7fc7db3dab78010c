"""``isofactor gan``: look at a StyleGAN2's components, and cut a manifold out of it."""

import shlex
from argparse import Namespace

from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from .._util.output import check_output, staged_output
from ..gan import load_stylegan2
from ..gan._design import make_design
from ..gan._generator import Generator
from ..gan._pca import principal_components
from ..gan._sampling import Sampling
from ..gan._traversals import Traversals
from . import console


def run_components(arguments: Namespace) -> None:
    out, verbose = arguments.out, not arguments.quiet
    traversals = Traversals(
        arguments.components, arguments.space, arguments.starts, arguments.extent, arguments.seed
    )
    check_output(out.parent, [out.name], force=arguments.force, inputs=[arguments.checkpoint])
    with threadpool_limits(arguments.jobs):
        generator = _generator(arguments)
        components = principal_components(generator, verbose)
        figure = traversals.draw(generator, components, Figure, verbose)
    with staged_output(out.parent, [out.name], force=arguments.force) as scratch:
        figure.savefig(scratch / out.name, dpi=figure.dpi)
    if verbose:
        console.result(f"Wrote {out}")


def run_sample(arguments: Namespace) -> None:
    out, verbose = arguments.out, not arguments.quiet
    design = make_design(
        arguments.preset or arguments.components,
        arguments.n,
        arguments.grid,
        arguments.extent,
        arguments.size,
        arguments.seed,
    )
    sampling = Sampling(out, arguments.checkpoint, design, force=arguments.force)
    if sampling.is_complete:
        sampling.discard_parts()
        outcome = f"{out} is already complete."
    else:
        with threadpool_limits(arguments.jobs):
            generator = _generator(arguments)
            design.check_against(generator)
            try:
                sampling.run(generator, console.note, verbose)
            except KeyboardInterrupt:
                console.note("Finished images are kept, and the same command goes on from there.")
                raise
        height, width, _ = generator.image_shape(design.size)
        outcome = f"Wrote {design.n:,} images of {width}x{height} and their true factors to {out}."
    if verbose:
        file, d = shlex.quote(str(out)), len(design.components)
        console.result(
            f"{outcome} Next:\n  isofactor fit {file} -d {d} -o results\n"
            f"  isofactor reproduce --manifolds {file}"
        )


def _generator(arguments: Namespace) -> Generator:
    return Generator(load_stylegan2(arguments.checkpoint, device=arguments.device), None)
