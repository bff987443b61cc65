"""The losses, one file each."""

from .base import Family
from .binomial import Binomial
from .cox import Cox
from .gaussian import Gaussian, MultiGaussian
from .multinomial import Multinomial
from .poisson import Poisson

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (Gaussian, Binomial, Poisson, Multinomial, MultiGaussian, Cox)
}
