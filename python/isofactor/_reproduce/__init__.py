"""The experiments of Horan, Richardson and Weiss (NeurIPS 2021).

Only `presets` and `settings` are light. The other modules load torch or matplotlib.
"""
