import numpy as np
import pandas as pd
import pytest

import simsupport as ss
from simsupport.replication.experiment import Experiment, Lead, Paired
from simsupport.replication.typeset import experiments_table

SCENARIO = ss.Scenario(20)


class KnownAnswers(Paired):
    titles = ("one scenario",)
    experiments = (
        Experiment(
            "Known answers",
            {"right": lambda X, y: SCENARIO.signs, "wrong": lambda X, y: np.zeros(20)},
            [SCENARIO],
            n_ps=[1, 2],
            replicates=10,
        ),
    )


def test_leads_have_the_sign_and_words_of_the_better_method(smaller):
    section = smaller(KnownAnswers)
    assert section.lead("right", "wrong").value == 1
    assert section.lead("right", "wrong").verdict == "does better than"
    assert section.lead("wrong", "right", 0).verdict == "does worse than"
    assert (section.final("right", 0), section.final("wrong", 0)) == (1, 0)
    assert "| Known answers | full | 2 | 10 | 40 |" in experiments_table([section])


def test_a_lead_within_chance_is_not_called():
    lead = Lead.pooled(pd.DataFrame({"wins": [3, 2], "losses": [1, 2], "replicates": [50, 50]}))
    assert lead.value == pytest.approx(0.02)
    assert lead.verdict == "cannot be told apart from"


def test_a_fit_that_raises_stops_the_paper(smaller):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"), pytest.warns(match="raised"):
        smaller(KnownAnswers, methods={"broken": lambda X, y: 1 / 0})
