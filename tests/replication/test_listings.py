from simsupport.replication import listings, ssir
from simsupport.replication.claims import CLAIMS


def test_a_listing_holds_the_declaration_and_what_it_needs_from_its_file():
    text = listings.source(CLAIMS["theorem-2.10-i"].experiment)
    assert all(part in text for part in ("@claim(", "def lasso_rates(", "SETTINGS = ("))
    assert "def on_the_bound(" not in text
    compile(text, "listing", "exec")


def test_a_figure_shows_its_experiment():
    folded = listings.code(ssir.AgainstSSIR)
    assert all(part in folded for part in ("Experiment(", "def _sizes(", "replication/ssir.py"))
