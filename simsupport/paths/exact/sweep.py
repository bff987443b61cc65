"""One sweep of coordinate descent, by groups: it settles which of them are zero."""

from ...compiled import lean_kernel
from .certificate import Terms
from .hessians import Hessian, amend, effect
from .lanes import Lanes, anywhere, clip, lanes, larger, root, same, where


@lean_kernel
def sweep(
    H: Hessian,
    terms: Terms,
    lam: Lanes,
    work: Lanes,
    gradient: Lanes,
    x: Lanes,
    forces: Lanes,
    allowed: Lanes,
    unsolved: Lanes,
    aim: Lanes,
) -> Lanes:
    """Lower the objective over each group that is active or pulled; flag where a sign changed."""
    size, changed, diagonal = terms.group, same(0.0), lanes(H.diagonal)
    count = len(x) // size
    for k in range(len(work)):
        for i in range(work.shape[1]):
            work[k, i] = same(0.0)
    for g in range(count):
        active = pulled = curve = same(0.0)
        for v in range(g, len(x), count):
            active, pulled = larger(active, x[v] != 0.0), larger(pulled, forces[v] != 0.0)
            curve = larger(curve, diagonal[v] * H.excess)
        moving = larger(active, pulled) * unsolved
        if not anywhere(moving):
            continue
        for k in range(size):
            v = g + k * count
            force = gradient[v] - effect(H, work, v) + curve * x[v]
            aim[k] = where(where(force > 0.0, terms.upper[v], terms.lower[v]), force, 0.0)
        tie = allowed[g] * where(active, 0.01, 0.5)
        share = _shrinkage(terms, lam, g, aim[:size], curve + lam * terms.l2[g], tie)
        changed += moving * (active != (share > 0.0))
        if size == 1 and terms.l1[g] > 0:
            changed += moving * (aim[0] * x[g] < 0.0)
        for k in range(size):
            v = g + k * count
            new = where(moving, clip(share * aim[k], terms.lower[v], terms.upper[v]), x[v])
            if anywhere(new - x[v]):
                amend(H, work, v, new - x[v])
                x[v] = new
    return changed


@lean_kernel
def _shrinkage(terms: Terms, lam: Lanes, g: int, aim: Lanes, curve: Lanes, tie: Lanes) -> Lanes:
    """Return the t for which t * aim, cut to the bounds, minimises one group's own problem."""
    bound, lower, upper = lam * terms.l1[g], terms.lower[g], terms.upper[g]
    total = low = cut = same(0.0)
    for k in range(len(aim)):
        total += aim[k] * aim[k]
    total = root(total)
    high = where(total - bound > tie, (total - bound) / (total * curve), 0.0)
    for k in range(len(aim)):
        cut += clip(high * aim[k], lower, upper) != high * aim[k]
    for _ in range(60 if len(aim) > 1 and anywhere(cut) else 0):
        middle, total = (low + high) / 2, same(0.0)
        for k in range(len(aim)):
            value = clip(middle * aim[k], lower, upper)
            total += value * value
        over = middle * (curve + bound / root(total)) > 1.0
        low, high = where(over, low, middle), where(over * cut, middle, high)
    return high
