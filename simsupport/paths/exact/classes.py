"""What the LASSO needs when a column has a coefficient for each of several classes.

Adding a constant to all of a column's coefficients changes no probability. Adding it to those in
use changes next to none, if the other classes are unlikely in that column's rows. So each column
has a flat direction, along which the penalty often ties as well. Coordinate moves would crawl
along it, and would pass a tie from one class to another for ever.
"""

import numpy as np

from ...compiled import lean_kernel
from .certificate import Terms
from .lanes import Lanes, anywhere, larger, magnitude, same, where


@lean_kernel
def hold_back(columns: int, x: Lanes, forces: Lanes) -> None:
    """Cancel the pull on a zero that what is unsolved in its column's other classes explains."""
    for j in range(columns):
        inside = same(0.0)
        for v in range(j, len(x), columns):
            inside += magnitude(forces[v]) * (x[v] != 0.0)
        for v in range(j, len(x), columns):
            forces[v] *= larger(x[v] != 0.0, magnitude(forces[v]) > 2 * inside)


@lean_kernel
def recentre(columns: int, terms: Terms, x: Lanes) -> None:
    """Take a median from each column that uses every class; no constant gives a lower penalty."""
    m = len(x)
    for j in range(columns):
        full, centre = same(int(terms.l1[j] > 0 and terms.l2[j] == 0)), same(np.inf)
        for v in range(j, m, columns):
            full *= (x[v] != 0.0) * int(terms.upper[v] == -terms.lower[v] == np.inf)
        if not anywhere(full):
            continue
        for v in range(j, m, columns):
            below = above = same(0.0)
            for u in range(j, m, columns):
                below, above = below + (x[u] < x[v]), above + (x[u] > x[v])
            middle = larger(below, above) <= m / columns / 2
            centre = where(middle * (magnitude(x[v]) < magnitude(centre)), x[v], centre)
        for v in range(j, m, columns):
            x[v] -= where(full, centre, 0.0)
