"""The experiments of Horan, Richardson and Weiss (NeurIPS 2021).

Only `settings` is light. The other modules load torch or matplotlib.
"""
