"""A StyleGAN2 checkpoint with random weights."""

import numpy as np
import torch


def untrained_tensors(channels=(32, 32, 32, 16, 16), w_dim=64, depth=8, z_dim=None, start=(4, 4)):
    """`channels` has an entry for each resolution, from 4 up.

    The scales are those at the start of training, except that biases and noise strengths are not
    zero, so that every tensor has an effect, and that the images stay mostly within -1 and 1.
    """
    random, tensors = np.random.RandomState(0), {}
    blur = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 16

    def draw(name, *shape, spread=1.0, centre=0.0):
        tensors[name] = random.normal(centre, spread, shape)

    for layer, inputs in enumerate([z_dim or w_dim] + [w_dim] * (depth - 1), 1):
        draw(f"style.{layer}.weight", w_dim, inputs, spread=100)
        draw(f"style.{layer}.bias", w_dim, spread=5)
    draw("input.input", 1, channels[0], *start)
    inputs, n_layers = channels[0], 0
    for level, outputs in enumerate(channels):
        rgb = f"to_rgbs.{level - 1}" if level else "to_rgb1"
        convolutions = [f"convs.{2 * level - 2}", f"convs.{2 * level - 1}"] if level else ["conv1"]
        for name in [*convolutions, rgb]:
            draw(f"{name}.conv.modulation.weight", inputs, w_dim)
            draw(f"{name}.conv.modulation.bias", inputs, spread=0.2, centre=1)
            if name != rgb:
                draw(f"{name}.conv.weight", 1, outputs, inputs, 3, 3)
                draw(f"{name}.noise.weight", 1, spread=0.05)
                draw(f"{name}.activate.bias", outputs, spread=0.2)
                draw(f"noises.noise_{n_layers}", 1, 1, start[0] << level, start[1] << level)
                inputs, n_layers = outputs, n_layers + 1
        draw(f"{rgb}.conv.weight", 1, 3, inputs, 1, 1, spread=0.2)
        draw(f"{rgb}.bias", 1, 3, 1, 1, spread=0.05)
        if level:
            tensors[f"{convolutions[0]}.conv.blur.kernel"] = blur
            tensors[f"{rgb}.upsample.kernel"] = blur
    return {name: torch.tensor(values, dtype=torch.float32) for name, values in tensors.items()}
