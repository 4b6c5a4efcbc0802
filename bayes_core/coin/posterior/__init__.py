"""The numerics of many posteriors at once.

`updating` makes a `BetaPosterior` or a `GridPosterior`, which have the same methods. `best` and `ratio` compare
the rates that they describe. `panels`, `quadrature` and `roots` do the integrating and solving.

Integrals are taken over the log odds x = log(p / (1 - p)) of a rate p. There every Beta density is smooth and
bounded, and rates near 1 keep their digits.
"""
