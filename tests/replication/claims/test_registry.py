import re
from dataclasses import replace
from pathlib import Path

import pytest

from simsupport.replication.claims import CLAIMS, report, select, verify
from simsupport.replication.claims.document import Entries
from simsupport.replication.pictures import Pictures

PAPER = Path(__file__).parents[3] / "paper"


@pytest.fixture(scope="module")
def results():
    return verify(n_jobs=1)


def test_every_verdict_is_expected_and_every_control_fails(results):
    assert [result.claim.id for result in results if not result.ok] == []


def test_a_claim_alone_gives_the_same_numbers(results):
    among = next(result for result in results if result.claim.id == "lemma-E.2")
    assert report.record(verify("lemma-E.2")[0]) == report.record(among)


def test_the_table_links_to_every_entry(results, tmp_path):
    entries = Entries(results, Pictures(tmp_path))
    entries._plot = lambda result: ""
    links = re.findall(r"\(#(claim-[\w-]+)\)", entries.statistics())
    assert links == re.findall(r"\{#(claim-[\w-]+)", entries.show())
    assert len(set(links)) == len(CLAIMS)


def test_a_plot_comes_with_its_description_and_its_code(results, tmp_path):
    entry = Entries(results, Pictures(tmp_path, phones=True)).show("lemma-E.1")
    assert "**False as stated.** *Lemma E.0.1 (Lemma E.1 in the preprint)" in entry
    assert "The claim's points lie partly inside" in entry
    assert "def symmetrisation(" in entry
    assert 'width="468pt"' in (tmp_path / "claim-lemma-E.1-wide.svg").read_text()
    assert 'width="266.4pt"' in (tmp_path / "claim-lemma-E.1-narrow.svg").read_text()


def test_an_entry_asserts_neither_a_caution_nor_a_controls_value_throughout(results, tmp_path):
    entries = Entries(results, Pictures(tmp_path))
    entries._plot = lambda result: ""
    assert "goes beyond the paper: that replacing" in entries.show("transform-ranks")
    assert "The recovery rate then falls to" in entries.show("theorem-2.10-ii")
    assert "The error then rises to" in entries.show("stein")
    assert "The growth factor is then" in entries.show("lemma-E.1")


def test_only_what_the_authors_claim_is_counted_against_them(results):
    theirs, ours, _ = report.headline(results).splitlines()
    assert theirs.endswith("supported, 1 false as stated.")
    assert ours.endswith("supported, 2 cautions.")


def test_a_terminal_gets_no_latex():
    assert not set(report.listing(select())) & set("$\\{}")
    assert report.plain(r"$n_{p,s} > λ_{\min}\sqrt{s}/\sqrt{\log p}$") == "n_ps > λ_min√s/√(log p)"


def test_titles_have_no_notation():
    assert all(claim.title.isascii() and "$" not in claim.title for claim in select())


def test_each_kind_of_plot_shows_the_claim_beside_its_control(results):
    for result in {result.check.measure: result for result in results}.values():
        left, right = report.plot(result).axes
        assert len(left.lines[0].get_ydata()) == len(result.check.y)
        assert right.get_ylim() == left.get_ylim()


def test_the_paper_shows_each_claim_once():
    text = "".join(part.read_text() for part in PAPER.glob("*.qmd"))
    calls = re.findall(r"claims\.show\((.*)\)", text)
    shown = [claim.id for call in calls for claim in select(re.findall('"(.*?)"', call))]
    assert sorted(shown) == sorted(CLAIMS)


def test_the_cache_is_used_only_while_nothing_has_changed(tmp_path, monkeypatch):
    def verdict(**options):
        return verify("lemma-E.2", cache=tmp_path, **options)[0].verdict

    assert verdict() == "supported"
    with monkeypatch.context() as broken:
        broken.setitem(CLAIMS, "lemma-E.2", replace(CLAIMS["lemma-E.2"], experiment=None))
        assert verdict() == "supported"
        assert verdict(seed=1) == verdict(thorough=True) == "error"
        broken.setattr("simsupport.study.cache.versions", lambda: {"source": "another"})
        assert verdict() == "error"
    assert verdict(seed=1) == "supported"  # an error is not kept
