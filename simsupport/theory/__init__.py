"""The paper's formulas, named for the objects they compute.

Statements are cited by their numbers in the preprint; docs/methods/claims.md gives the journal's.
"""

from ..models.constants import Constants, population_constants, population_transform
from .assumptions import DesignConstants, design_constants, irrepresentable_margin, row_sum_norm
from .bounds import (
    dual_variance_bound,
    dual_variance_risk,
    false_positive_risk,
    lambda_t,
    minimum_signal,
    sample_size,
    screening_nu,
    screening_risk,
    sufficient_n_ps,
)
from .lower_bound import fano_bound, hard_family, hard_family_balance, information_bound
from .primal_dual import Witness, witness

__all__ = [
    "Constants",
    "DesignConstants",
    "Witness",
    "design_constants",
    "dual_variance_bound",
    "dual_variance_risk",
    "false_positive_risk",
    "fano_bound",
    "hard_family",
    "hard_family_balance",
    "information_bound",
    "irrepresentable_margin",
    "lambda_t",
    "minimum_signal",
    "population_constants",
    "population_transform",
    "row_sum_norm",
    "sample_size",
    "screening_nu",
    "screening_risk",
    "sufficient_n_ps",
    "witness",
]
